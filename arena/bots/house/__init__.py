"""The house bots. `python -m arena.bots.house NAME` runs one, like any script on the library."""
