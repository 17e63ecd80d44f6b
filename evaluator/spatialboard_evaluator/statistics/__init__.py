"""Terms an item in, estimates with intervals out, in the same way for every kind."""
