"""What the demo is made of: rendered captures, a real stereo pair, and simple baselines."""
