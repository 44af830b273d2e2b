"""Each learned part's table, its features, and its kernels run on a desktop."""
