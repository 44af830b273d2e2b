"""Other devices' files."""
