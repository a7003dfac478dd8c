"""The rating fit, its intervals, the instant run-off, and the sequential test."""
