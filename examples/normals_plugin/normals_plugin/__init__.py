"""An example plug-in: the `normals` kind, and one more metric for `dense` tasks."""
