"""Machine code for the CPU, for the work on whole maps that NumPy is too slow for."""
