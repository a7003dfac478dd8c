"""Accounts, their secrets, class lists, and signing in."""
