"""The rating fit, its intervals, and the sequential test."""
