"""What is derived from a data folder's log: the SQLite index and the live ratings, less the voids."""
