"""Bringing results/ up to date with the submissions."""
