"""Turns predictions and truth into terms per item. Each task kind has its own module."""
