"""The match log: one line of JSON for each match. docs/reference/log.md has the format.

`write` appends to it, `read` reads any source of matches, and `files` finds and gzips its files. `lines` and
`parse` are the reader's two steps, which the index uses too. `disk` has the one atomic write, `write_whole`.
"""
