"""Why a player loses: `arena analyze`, and the same on the entry's page."""
