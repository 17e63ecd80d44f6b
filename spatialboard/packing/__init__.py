"""From a method's outputs to a bundle in submissions/: what `pack` and the Python API share."""
