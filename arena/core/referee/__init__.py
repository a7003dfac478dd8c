"""One match under a clock.

`match.Match` plays on the terms of a `pool.Pool`, tells the seats through `announcer`, and gives its record.
`rerun` plays a record again, for replays and for `verify`.
"""
