"""Times every command and the Python API beside plain baselines. Run it with `make perf`."""
