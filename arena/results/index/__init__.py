"""The SQLite index of a log. It holds nothing that the log does not, so it can be deleted.

`build` makes one, and `live_ratings` keeps a ladder's in step with its log. `query.Index` answers questions,
`load` gives every result quickly, and `ranking` ranks any logs as a ladder would.
"""
