"""The JSONL match log: its schema, appending and reading."""
