"""`send`: from a packed method to an open pull request."""
