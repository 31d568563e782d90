"""The seeds that every backend accepts."""

from numbers import Integral

from kinreg.errors import KinregError

MAX_SEED = 2**32 - 1


def checked_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or not 0 <= int(seed) <= MAX_SEED:
        raise KinregError(f"seed must be a whole number from 0 to {MAX_SEED}, not {seed!r}.")
    return int(seed)
