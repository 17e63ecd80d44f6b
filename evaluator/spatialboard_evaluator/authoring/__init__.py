"""Making benchmarks: importers, minting and the demo. Scoring needs none of it."""
