"""A server on which bots in any language play Liar's Dice."""
