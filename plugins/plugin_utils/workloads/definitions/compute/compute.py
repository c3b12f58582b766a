"""Time an interpreter's loop over a table that fits in the cache. It allocates nothing."""

from batches import print_times

KEYS = [n * n % 251 for n in range(1000)]
table = dict.fromkeys(KEYS, 0)


def update() -> None:
    for key in KEYS:
        table[key] ^= key


print_times(update, len(KEYS))
