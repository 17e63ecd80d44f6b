"""The kinds of task: a file for each, and the registry that finds them by name."""
