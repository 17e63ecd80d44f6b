"""Scores predictions on the spot, where the truth is at hand, and shows where they fail."""
