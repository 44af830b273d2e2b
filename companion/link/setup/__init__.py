"""Flashing a board, installing on it, and checking it."""
