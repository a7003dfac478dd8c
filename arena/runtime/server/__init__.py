"""Drives a lobby over any Trio stream, and keeps its time."""
