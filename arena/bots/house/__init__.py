"""The house bots. `python -m arena.bots.house NAME` runs one, like any script on the library.

`by_name.house_bot` gives a bot's strategy. Each bot has a module, and `poker` has their common-hand odds.
"""
