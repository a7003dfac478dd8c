"""The bots that come with the arena: their names, and the variable that makes their play repeatable."""

HOUSE_BOTS = ("house-random", "house-odds", "house-bluffer", "house-reader")
SEED_VARIABLE = "ARENA_BOT_SEED"
