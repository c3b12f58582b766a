"""The design of a screening: a Plackett-Burman design, folded over.

Each row turns some parts off, and its mirror image turns off all the others. In the differences within such pairs,
every part is balanced against every other, and the interaction of any two parts cancels.
"""

from collections.abc import Sequence

# Paley's construction gives q + 1 rows for each of these primes.
_PRIMES = (11, 19, 43)
# The pairs beyond one for each part. They measure the noise.
_SPARE_PAIRS = 4
MOST_PARTS = _PRIMES[-1] + 1 - _SPARE_PAIRS


def count_pairs(parts: int) -> int:
    return next(prime + 1 for prime in _PRIMES if prime + 1 >= parts + _SPARE_PAIRS)


def list_pairs(parts: Sequence[str]) -> list[tuple[list[str], list[str]]]:
    """Return the parts that each config of each pair turns off. The first pair is all parts against none.

    With few parts, the design has some pairs several times.
    """
    prime = count_pairs(len(parts)) - 1
    squares = {number**2 % prime for number in range(1, prime)}
    rows = [[part for at, part in enumerate(parts) if (at - row) % prime in squares] for row in range(prime)]
    pairs = [(off, [part for part in parts if part not in off]) for off in [list(parts), *rows]]
    return [(one, other) if parts[0] in one else (other, one) for one, other in pairs]
