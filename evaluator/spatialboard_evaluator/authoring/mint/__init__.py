"""Turns RGB-D captures into a new benchmark: one module a recipe."""
