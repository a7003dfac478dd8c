"""A match in plain English, for the coach, `arena play`, `arena replay` and the site.

`narrator.Narrator` turns events into sentences, from the phrases in `words`. `typed` reads a person's moves.
"""
