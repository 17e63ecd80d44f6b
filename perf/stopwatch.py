"""Runs a command and prints its seconds, peak MB and output as JSON.

It is a process of its own because a child's peak memory starts from its parent's.
"""

import json
import resource
import subprocess
import sys
import time

start = time.perf_counter()
output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, check=True, text=True).stdout
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), output]))
