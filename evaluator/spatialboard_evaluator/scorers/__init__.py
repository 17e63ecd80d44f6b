"""Predictions and truth in, terms an item out: one module a task kind."""
