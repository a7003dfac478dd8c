"""Who plays whom on a ladder, and how often. Time and randomness are handed in, so it can be simulated."""
