"""`init`: the files, the pinned version and the key that a board starts with."""
