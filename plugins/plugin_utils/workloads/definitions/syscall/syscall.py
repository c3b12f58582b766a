"""Time getppid."""

import os
from itertools import repeat, starmap

from batches import print_times

CALLS = 200

# The loop runs in C, so the interpreter adds as little as it can.
print_times(lambda: max(starmap(os.getppid, repeat((), CALLS))), CALLS)
