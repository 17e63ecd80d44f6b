"""Sealed bundles: the form in which predictions travel through a public repository."""
