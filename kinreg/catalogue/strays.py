"""Spikes and strays: values that stand too far from a column's others to be among them."""

import numpy as np

# Fill values in some columns and measurements in others.
DOUBTFUL = np.array([99, 99.9, 99.99, 99.999, 999, 999.9, 999.99, 9.99, -9.99, -9.999], "f4")
_CODES = np.array([0, -1, -9, -9.9, -100, -1000, *DOUBTFUL], "f4")

# Below this many different values a column is a set of codes, and has no tail to measure.
_FEW = 10
_TAIL = 30  # rows, from which a tail's weight is measured
_REPEATS = 5  # rows to a value, from which it counts as repeated
_REMOTE = 30  # times the range of the other values
# The chance of a gap, below which it counts for a spike, for a remote stray and for any stray.
_UNUSUAL, _UNLIKELY, _IMPLAUSIBLE = 0.05, 0.01, 1e-4
_NARROW, _WIDE = 0.2, 1.5  # gaps on the scale of `_reach`: never far, and perhaps so
_HANDFUL = 5
_SOME_SAY = 0.05  # of a column's variance


def far_values(values: np.ndarray, *, strays: bool = True) -> np.ndarray:
    """The values, each once, that stand apart from the rest and outweigh them in a regression.

    A spike is one value in many rows, or a usual code such as 0 or -1. A stray is any other, and
    must be much further out. Both are judged against the column's own tail, so a heavy tail, a
    second mode or a pile of zeros at the edge of the rest is neither.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 3:
        return distinct[:0]
    falling = distinct[::-1], counts[::-1]
    # Each end is judged without what may be far at the other, which would widen the rest.
    low = _outer(*(each[_suspects(distinct) :] for each in falling), strays=strays)
    high = _outer(*(each[_suspects(falling[0]) :] for each in (distinct, counts)), strays=strays)
    return np.concatenate([distinct[:low], distinct[len(distinct) - high :]])


def distant_codes(values: np.ndarray, least: float, greatest: float) -> np.ndarray:
    """The usual codes among `values` that miss a known range by more than its width."""
    width = greatest - least
    distant = np.unique(values[(values < least - width) | (values > greatest + width)])
    return distant[among(distant, _CODES)]


def _gaps(distinct: np.ndarray, count: int) -> np.ndarray:
    """The last `count` gaps in `distinct`, which rise or fall, from the outermost inwards."""
    centre = np.mean(distinct[_middle(len(distinct))])
    return np.abs(np.diff(_reach(distinct, centre, last=count + 1)))[::-1]


def _suspects(distinct: np.ndarray) -> int:
    """How many of the last values lie beyond a wide gap, if a handful do and many do not."""
    if len(distinct) < _FEW + _HANDFUL:
        return 0
    return int(np.flatnonzero(_gaps(distinct, _HANDFUL) > _WIDE).max(initial=-1)) + 1


def _outer(distinct: np.ndarray, counts: np.ndarray, *, strays: bool) -> int:
    """How many of the last values are far from those before."""
    gaps = _gaps(distinct, min(len(distinct) // 2, len(distinct) - 2))
    tried = min(len(gaps), 3)  # of the outermost gaps, and of the widest
    widest = np.argpartition(gaps, -tried)[-tried:]
    for size in sorted({*range(1, tried + 1), *(widest + 1).tolist()}, reverse=True):
        if gaps[size - 1] > _NARROW or distinct[-size] < 0 <= distinct[-size - 1]:
            split = _Split(distinct, counts, len(distinct) - size)
            if split.is_code() or split.is_spike() or (strays and split.is_stray()):
                return size
    return 0


class _Split:
    """A column's different values with their counts, cut into the rest and the outer ones."""

    def __init__(self, distinct: np.ndarray, counts: np.ndarray, cut: int) -> None:
        self.rest, self.outer = rest, outer = distinct[:cut], distinct[cut:]
        self.rest_rows, self.outer_rows = counts[:cut], counts[cut:]
        self.gap, self.width = abs(outer[0] - rest[-1]), abs(rest[-1] - rest[0])
        with np.errstate(all="ignore"):
            rising = distinct[: cut + 1] * np.sign(outer[0] - rest[0])
            self.chance = _chance_of_gap(rising, self.rest_rows)
            squares = counts * (distinct - np.average(rest, weights=self.rest_rows)) ** 2
            self.sd = np.sqrt(squares[:cut].sum() / self.rest_rows.sum())
            # The outer values' share of the variance, which is their share of the say in a slope.
            self.leverage = 1 - squares[:cut].sum() / squares.sum()
        self.is_few = cut < _FEW
        self.is_classes = self.is_few and self.rest_rows.sum() >= _REPEATS * _FEW
        self.is_count = rest.min() >= 0 and not (distinct % 1).any()

    def is_code(self) -> bool:
        """Whether the outer values are usual codes, where no measurement would be."""
        if not among(self.outer, _CODES).all():
            return False
        if self.is_count and not self.outer.any() and self.gap < 3 * self.width:
            return False  # A count of nothing, below a run of larger counts.
        is_step = self.gap == 1 and (self.is_few or self.outer_rows[0] < self.rest_rows[-1])
        if self.outer.max() < 0 <= self.rest.min() and len(self.rest) >= _HANDFUL and not is_step:
            # Among values that are never negative, it needs no distance.
            return bool(self.outer_rows.sum() > 1 or self.leverage > _SOME_SAY)
        if self.is_classes:
            beyond_tail = self.outer.max() <= 0 or self.chance < _UNLIKELY
            return bool(self.gap > max(1.5 * self.width, 3) and beyond_tail)
        return self._stands_apart()

    def is_spike(self) -> bool:
        """Whether they are a few that repeat, where the values before them do not.

        A count may: every member of the one rich cluster has the same richness.
        """
        repeat = self.outer_rows.min() >= _REPEATS * np.median(self.rest_rows[-_FEW:])
        measured = not (self.is_few or self.is_count)
        return bool(measured and repeat and len(self.outer) <= 3 and self._stands_apart())

    def is_stray(self) -> bool:
        """Whether they are further out than the rest's own tail could reach."""
        widths = self.gap / self.width
        if widths > (_REMOTE if self.is_classes else _REMOTE**2) and self.chance < _UNLIKELY:
            return True
        # More than a handful of different values are a population of their own, unless remote.
        many = len(self.outer) > max(_HANDFUL, len(self.rest) / 100)
        distant = widths > (_REMOTE if many else _HANDFUL if self.is_few else 1)
        return bool(distant and self.chance < _IMPLAUSIBLE and self.leverage > 2 * _SOME_SAY)

    def _stands_apart(self) -> bool:
        return bool(self.gap > 3 * self.sd and self.chance < _UNUSUAL and self.leverage > _SOME_SAY)


def _chance_of_gap(rising: np.ndarray, counts: np.ndarray) -> float:
    """How likely the last gap is, given the mean excess of the values before it (Hill 1975)."""
    steps = np.diff(rising[:-1])
    if steps.max() > 3 * steps.min():
        # Unless the values are an unbroken run of counts, one in many rows (a cluster's richness)
        # says no more of the tail than a few would.
        counts = np.minimum(counts, _REPEATS)
    centre = rising[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]
    reach = _reach(rising, centre, last=2 * _TAIL + 2)
    rows = np.repeat(reach[:-1][-2 * _TAIL :], np.minimum(counts[-2 * _TAIL :], 2 * _TAIL))
    tail = rows[-min(_TAIL, len(rows) // 2) :]
    excess = np.sum(tail - reach[max(np.searchsorted(reach, tail[0]) - 1, 0)])
    return float((1 + (reach[-1] - reach[-2]) / excess) ** -len(tail)) if excess else 1.0


def _reach(distinct: np.ndarray, centre: float, last: int) -> np.ndarray:
    """The `last` values, on a scale where a power-law tail is exponential and a lighter one short.

    Its unit is the median distance from the centre. The values are in order, so the k + 1 nearest
    are neighbours, and the furthest of them is at one end.
    """
    distances, n = np.abs(distinct - centre), len(distinct)
    unit = np.mean([np.maximum(distances[: n - k], distances[k:]).min() for k in _middle(n)])
    return np.arcsinh((distinct[-last:] - centre) / unit)


def _middle(n: int) -> list[int]:
    """The places of the one or two values that make the median of so many."""
    return [(n - 1) // 2, n // 2]


def among(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    # In single precision, which turns -99.9 into -99.90000153.
    with np.errstate(over="ignore"):
        return np.isin(values.astype("f4"), codes)
