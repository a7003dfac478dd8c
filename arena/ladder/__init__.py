"""The long-running server: config, accounts, matchmaking, the index and live ratings."""
