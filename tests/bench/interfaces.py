"""Time the Python package's calls for the scenario `interfaces`.

Usage: interfaces.py ADDRESS. Each line of input is a call, and is answered with its seconds.
"""

import sys
import time

from docworker_client import Client

client = Client(sys.argv[1])
for line in sys.stdin:
    call = compile(line, "call", "eval")
    start = time.perf_counter()
    eval(call, {"client": client})
    print(time.perf_counter() - start, flush=True)
