"""Seeing a recording beside the watch's decisions, and labelling it."""
