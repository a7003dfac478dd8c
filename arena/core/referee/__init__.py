"""One match under a clock, and the re-running of its record. Pure: time is an argument."""
