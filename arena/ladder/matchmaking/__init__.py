"""Who plays whom on a ladder, and how often. Time and randomness are handed in, so all of it can be simulated."""
