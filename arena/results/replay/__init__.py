"""What can be done with a logged match.

`search` finds matches, `story` tells one, and `audit` verifies them. `script` gives the lines that a seat was
sent. `decisions` has each move with what its seat knew, for `export` and for `analysis`.
"""
