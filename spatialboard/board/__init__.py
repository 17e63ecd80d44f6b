"""A board's public files: its configuration, benchmarks, items and submissions."""
