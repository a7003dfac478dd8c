"""Who plays whom on an open ladder.

`matchmaker` is the lobby's schedule, and `rotation` wakes submitted bots.
"""
