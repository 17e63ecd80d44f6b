"""Files and in-memory values that hold named arrays, behind one interface."""
