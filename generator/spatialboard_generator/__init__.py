"""The side that publishes: results and public definitions in, a static site out."""
