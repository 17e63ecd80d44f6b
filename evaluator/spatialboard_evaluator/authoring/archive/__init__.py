"""`archive`: zips a task's public inputs, and lists the zip in benchmark.yml."""
