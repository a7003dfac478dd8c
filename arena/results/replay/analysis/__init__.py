"""Why a player loses: `arena analyze`, and the same on the entry's page.

`analyze` reads the player's matches into a `report`, and `render` prints that.
"""
