"""Rules, dice, legal moves and each seat's view. Pure: no I/O, no clock, no global random."""
