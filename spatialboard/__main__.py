"""Makes `python -m spatialboard` the same as `spatialboard`."""

from spatialboard.cli import main

main()
