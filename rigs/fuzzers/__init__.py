"""Damaged inputs for the parsers."""
