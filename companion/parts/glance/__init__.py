"""Glance on a desktop: its table, its features, and the watch's detector."""
