"""One file for each board, written from its schematic and never from the watch's board file. Its FAKES names it."""
