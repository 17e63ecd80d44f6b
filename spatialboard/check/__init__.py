"""`check`: all that can be validated with no truth, key or torch."""
