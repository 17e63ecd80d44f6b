"""The side that holds the truth: scoring, statistics, importers and minting."""
