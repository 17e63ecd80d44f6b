"""Turning a benchmark's release into items, truth and references."""
