"""Time getppid."""

import os
from itertools import repeat, starmap

from best_batch import best_ns

CALLS = 200

# The loop runs in C, so the interpreter adds as little as it can.
print(best_ns(lambda: max(starmap(os.getppid, repeat((), CALLS)))) / CALLS, "ns")
