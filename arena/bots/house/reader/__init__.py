"""house-reader: learns each opponent's habits from the reveals, infers its dice, and plays a best response.

`grid` lays a round out as arrays, `features` says what a choice may depend on, `habits` learns one
opponent's choices, `search` values our own moves against them, and `bot` follows the matches.
"""
