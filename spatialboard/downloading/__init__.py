"""`download`: fetches the inputs that a benchmark lists, and unpacks them beside its items."""
