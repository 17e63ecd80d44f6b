"""`score --push` on GitHub: checks pull requests, merges them, and answers them."""
