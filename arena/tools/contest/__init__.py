"""`arena match` and `arena tournament`: the same server, with a fixed schedule.

`run.Run` plays a `contest` among `entrants`: it follows a `plan`, has workers play it in batches, and makes a
`report`, which `render` prints.
"""
