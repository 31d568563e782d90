"""Numbers that stand for "no value": the well-known ones, and others told by their distance."""

import numpy as np

_NINES = [10**digits - gap for digits in range(2, 10) for gap in (1, 0.1, 0.01)]
# The ends of the integer types, NumPy's fill value, netCDF's, CDF's and other customary giants.
_EXTREMES: list[float] = [
    2**15,
    2**15 - 1,
    2**31,
    2**31 - 1,
    1e20,
    1e30,
    1e31,
    9.96921e36,
    3.4028235e38,
]
_FILLS = np.array(
    [
        *(-value for value in _NINES),
        # Longer runs of nines are a power of ten in single precision, which may be a real mass.
        *(value for value in _NINES if value >= 9999 and np.float32(value) % 10),
        *(sign * value for value in _EXTREMES for sign in (1, -1)),
        *(2**16 - 1, -(2**63), 2**63 - 1),
    ],
    dtype="f4",
)
_DOUBLE_FILLS = (99_999_999, 999_999_999, 1e99, -1e99, np.finfo("f8").max, np.finfo("f8").min)
# Fill values in some columns and measurements in others.
_DOUBTFUL = np.array([99, 99.9, 99.99, 99.999, 999, 999.9, 999.99, 9.99, -9.99, -9.999], "f4")
_CODES = np.array([0, -1, -9, -9.9, -100, -1000, *_DOUBTFUL], "f4")

# Below this many different values a column is a set of codes, and has no tail to measure.
_FEW = 10
_TAIL = 30  # rows, from which a tail's weight is measured
_REPEATS = 5  # rows to a value, from which it counts as repeated
_REMOTE = 30  # times the range of the other values
# The chance of a gap, below which it counts for a spike, for a remote stray and for any stray.
_UNUSUAL, _UNLIKELY, _IMPLAUSIBLE = 0.05, 0.01, 1e-4
_NARROW = 0.2  # a gap on the scale of `_reach` that no test would find wide
_SOME_SAY = 0.05  # of a column's variance


def fill_values(values: np.ndarray) -> np.ndarray:
    """Where an array holds a number that catalogues write for "no value".

    Those are -99, -999, ±9999 and longer runs of nines, the ends of the integer types such as
    -32768, and the fill values of NumPy (1e20), netCDF and their kin.

    Parameters
    ----------
    values : numpy.ndarray
        Numbers, in one dimension.

    Returns
    -------
    numpy.ndarray
        True at each fill value.

    Examples
    --------
    >>> fill_values(np.array([1e20, -32768, 1e9, 0])).tolist()
    [True, True, False, False]
    """
    found = np.zeros(len(values), dtype=bool)
    large = np.flatnonzero((values <= -99) | (values >= 9999))
    if large.size:
        found[large] = _among(values[large], _FILLS) | np.isin(values[large], _DOUBLE_FILLS)
    return found


def distant_fill_values(values: np.ndarray) -> np.ndarray:
    """Where `values` holds 99, 999, -9.99 or the like, far from all its other values."""
    found = _among(values, _DOUBTFUL)
    return found & np.isin(values, far_values(values)) if found.any() else found


def far_values(values: np.ndarray, *, strays: bool = True) -> np.ndarray:
    """The values, each once, that stand apart from the rest and outweigh them in a regression.

    A spike is one value in many rows, or a usual code such as 0 or -1. A stray is any other, and
    must be much further out. Both are judged against the column's own tail, so a heavy tail, a
    second mode or a pile of zeros at the edge of the rest is neither.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 3:
        return distinct[:0]
    low = _outer(distinct[::-1], counts[::-1], strays)
    high = _outer(distinct, counts, strays)
    return np.concatenate([distinct[:low], distinct[len(distinct) - high :]])


def distant_codes(values: np.ndarray, least: float, greatest: float) -> np.ndarray:
    """The usual codes among `values` that miss a known range by more than its width."""
    width = greatest - least
    distant = np.unique(values[(values < least - width) | (values > greatest + width)])
    return distant[_among(distant, _CODES)]


def _outer(distinct: np.ndarray, counts: np.ndarray, strays: bool) -> int:
    """How many of the last of `distinct`, which rise or fall, are far from those before."""
    gaps = np.abs(np.diff(_reach(distinct, np.median(distinct))))[::-1][
        : min(len(distinct) // 2, len(distinct) - 2)
    ]
    sizes = {*range(1, min(len(gaps), 3) + 1), *(np.argsort(gaps)[-3:] + 1).tolist()}
    for size in sorted(sizes, reverse=True):
        worth_testing = gaps[size - 1] > _NARROW or distinct[-size] < 0 <= distinct[-size - 1]
        if worth_testing and _is_far(distinct, counts, len(distinct) - size, strays):
            return size
    return 0


def _is_far(distinct: np.ndarray, counts: np.ndarray, cut: int, strays: bool) -> bool:
    rest, outer = distinct[:cut], distinct[cut:]
    gap, width = abs(outer[0] - rest[-1]), abs(rest[-1] - rest[0])
    with np.errstate(all="ignore"):
        chance = _chance_of_gap(distinct[: cut + 1] * np.sign(outer[0] - rest[0]), counts[:cut])
        squares = counts * (distinct - np.average(rest, weights=counts[:cut])) ** 2
        sd = np.sqrt(squares[:cut].sum() / counts[:cut].sum())
        # The outer values' share of the variance, which is their share of the say in a slope.
        leverage = 1 - squares[:cut].sum() / squares.sum()
    is_code_list = cut < _FEW and counts[:cut].sum() >= _REPEATS * _FEW
    if strays and gap > _REMOTE * (1 if is_code_list else _REMOTE) * width and chance < _UNLIKELY:
        return True
    is_count = rest.min() >= 0 and not (distinct % 1).any()
    if is_count and not outer.any() and gap < 3 * width:
        return False  # A count of nothing, below a run of larger counts.

    if _among(outer, _CODES).all():
        # A lone negative code among values that cannot be negative needs no distance.
        is_step = gap == 1 and (cut < _FEW or counts[cut] < counts[cut - 1])
        if outer.max() < 0 <= rest.min() and cut >= _FEW / 2 and not is_step:
            return bool(counts[cut:].sum() > 1 or leverage > _SOME_SAY)
        if is_code_list:
            return bool(gap > max(1.5 * width, 3) and (outer.max() <= 0 or chance < _UNLIKELY))
    elif cut < _FEW or is_count or not _is_spike(counts, cut):
        # More than a handful of different values are a population of their own, unless remote.
        handful = len(outer) <= max(5, len(distinct) / 100)
        distant = gap > (_REMOTE if not handful else 5 if cut < _FEW else 1) * width
        return bool(strays and distant and chance < _IMPLAUSIBLE and leverage > 2 * _SOME_SAY)
    return bool(gap > 3 * sd and chance < _UNUSUAL and leverage > _SOME_SAY)


def _is_spike(counts: np.ndarray, cut: int) -> bool:
    """Whether the outer values are a few that repeat, where those just before them do not."""
    usual = np.median(counts[:cut][-_FEW:])
    return bool(len(counts) - cut <= 3 and counts[cut:].min() >= _REPEATS * usual)


def _chance_of_gap(rising: np.ndarray, counts: np.ndarray) -> float:
    """How likely the last gap is, given the mean excess of the values before it (Hill 1975)."""
    steps = np.diff(rising[:-1])
    if steps.max() > 3 * steps.min():
        # Unless the values are an unbroken run of counts, one in many rows (a cluster's richness)
        # says no more of the tail than a few would.
        counts = np.minimum(counts, _REPEATS)
    reach = _reach(rising, rising[np.searchsorted(np.cumsum(counts), counts.sum() / 2)])
    rows = np.repeat(reach[:-1][-2 * _TAIL :], np.minimum(counts[-2 * _TAIL :], 2 * _TAIL))
    tail = rows[-min(_TAIL, len(rows) // 2) :]
    excess = np.sum(tail - reach[max(np.searchsorted(reach, tail[0]) - 1, 0)])
    return float((1 + (reach[-1] - reach[-2]) / excess) ** -len(tail)) if excess else 1.0


def _reach(distinct: np.ndarray, centre: float) -> np.ndarray:
    """On this scale a power-law tail is exponential, and a lighter one is shorter still."""
    return np.arcsinh((distinct - centre) / np.median(np.abs(distinct - centre)))


def _among(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    # In single precision, which turns -99.9 into -99.90000153.
    with np.errstate(over="ignore"):
        return np.isin(values.astype("f4"), codes)
