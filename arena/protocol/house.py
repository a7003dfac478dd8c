"""The names of the bots that come with the arena."""

HOUSE_BOTS = ("house-random", "house-odds", "house-bluffer", "house-reader")
