"""The match log, and all that is worked out from it.

`log` writes and reads it, `ratings` ranks its players, `index` keeps it searchable as it grows, and `replay`
tells, checks and analyses its matches.
"""
