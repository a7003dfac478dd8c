"""The same server with a fixed schedule: matches, tournaments and clusters."""
