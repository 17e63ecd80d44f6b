"""Reading keypoint matches, and choosing the five that a pair is scored on."""
