"""The bot author's tools: a starter bot, a conformance check, a bridge to a ladder, and play by hand."""
