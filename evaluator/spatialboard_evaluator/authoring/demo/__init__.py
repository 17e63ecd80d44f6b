"""The demo: rendered captures, a real stereo pair, and simple baselines."""
