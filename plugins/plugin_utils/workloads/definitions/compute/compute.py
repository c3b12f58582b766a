"""Time an interpreter's loop over a table that fits in the cache. It allocates nothing."""

from best_batch import best_ns

KEYS = [n * n % 251 for n in range(1000)]
table = dict.fromkeys(KEYS, 0)


def update() -> None:
    for key in KEYS:
        table[key] ^= key


print(best_ns(update) / len(KEYS), "ns")
