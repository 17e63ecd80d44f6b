"""Simple, real algorithms that see only what is public of a task."""
