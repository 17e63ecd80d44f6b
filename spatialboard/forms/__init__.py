"""The forms that predictions take: how each is found, reduced, and stored in a bundle."""
