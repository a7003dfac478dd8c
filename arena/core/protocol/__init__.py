"""Bytes to lines to messages, and back. Pure."""
