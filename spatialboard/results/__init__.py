"""Published scores: how they are stored, ranked and printed."""
