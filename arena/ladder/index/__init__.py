"""A SQLite index of the match log. All of it is derived from the log, so deleting it loses nothing."""
