"""What is derived from a data folder's log: the SQLite index and the ratings, as the host has decided."""
