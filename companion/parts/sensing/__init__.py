"""Sensing on a desktop: its table, its encoder, and the watch's policy."""
