"""The long-running server: its config, matchmaking, hosted bots and admin."""
