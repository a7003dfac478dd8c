"""Logged matches: finding them, telling them, checking them, and playing them again to a bot."""
