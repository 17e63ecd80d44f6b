"""Reading the pose between two cameras, from matrices, stacks of cameras and COLMAP."""
