"""Trying a goal at a few points, to spare the search those that are false. No proof rests on this."""

from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import islice, product
from math import prod
from random import Random

from flint import arb, arb_mat, ctx

from logitproof.kernel.normal import masks, ranges
from logitproof.kernel.normal.polys import Atom, Poly, rational
from logitproof.kernel.normal.ring import Ring
from logitproof.kernel.order.goals import Sign
from logitproof.language import domains
from logitproof.language.sizes import Size

_DRAWN, _KEPT, _MAX_ENTRIES, _BITS = 60, 16, 100, 200
# A strict goal fails, if at all, where all entries are 0 or 1, or at the least sizes.
_TIED, _SMALLEST = (0, 1, 3), 2
# Others fail only at a larger size, or far out.
_LARGE, _FAR = (3, 4), {5: arb(30), 6: arb(2) ** 1500, 7: arb(2) ** -40}
Indices = Mapping[Atom, int]


class _Unclear(Exception):
    pass


class Samples:
    def __init__(self) -> None:
        self._points: dict[object, list[_Point]] = {}
        self._allowed: dict[Ring, list[_Point]] = {}

    def allow(self, goal: Sign) -> bool:
        with ctx.workprec(_BITS):
            return not any(point.breaks(goal.poly, goal.mask) for point in self._within(goal.ring))

    def _within(self, ring: Ring) -> list["_Point"]:
        if ring not in self._allowed:
            sizes = frozenset(item for item in ring.solved.items() if item[0].kind == "dim")
            if sizes not in self._points:
                self._points[sizes] = [_Point(ring, seed) for seed in range(_DRAWN)]
            inside = (p for p in self._points[sizes] if all(p.meets(f.poly, f.mask) for f in ring.facts))
            self._allowed[ring] = list(islice(inside, _KEPT))
        return self._allowed[ring]


class _Point:
    """Draws each value when it is first read."""

    def __init__(self, ring: Ring, seed: int) -> None:
        self._ring, self._seed = ring, seed
        self._values: dict[object, arb] = {}

    def breaks(self, p: Poly, mask: int) -> bool:
        return any(not found & mask for found in self._signs(p))

    def meets(self, p: Poly, mask: int) -> bool:
        return all(masks.within(found, mask) for found in self._signs(p))

    def _signs(self, p: Poly) -> Iterator[int]:
        try:
            yield from (_sign(self._value(p, at)) for at in self._positions(tuple(p.free), {}))
        except _Unclear:
            yield masks.ANY

    def _positions(self, indices: tuple[Atom, ...], at: Indices) -> Iterator[Indices]:
        sizes = [self._size(index.size) for index in indices]
        if prod(sizes) > _MAX_ENTRIES:
            raise _Unclear
        return ({**at, **dict(zip(indices, row, strict=True))} for row in product(*map(range, sizes)))

    def _size(self, size: Size) -> int:
        return self._whole(self._ring.size(size), {})

    def _whole(self, p: Poly, at: Indices) -> int:
        value = self._value(p, at)
        if not (abs(value) < 1e9 and value == round(float(value))):
            raise _Unclear
        return round(float(value))

    def _value(self, p: Poly, at: Indices) -> arb:
        def of(atom: Atom) -> arb:
            key = (atom, *(at[index] for index in atom.free))
            if key not in self._values:
                self._values[key] = self._of_atom(atom, at)
            return self._values[key]

        return ranges.evaluated(p, of)

    def _of_atom(self, atom: Atom, at: Indices) -> arb:
        match atom.kind:
            case "var":
                return arb(at[atom])
            case "dim":
                least, most = self._ring.dimensions.get(atom.data, (1, None))
                size = max(least, 3 if self._random(atom.data).random() < 0.25 else 2)
                size = least if self._seed == _SMALLEST else max(size, 7) if self._seed in _LARGE else size
                return arb(min(size, most or size))
            case "sym":
                name, domain, shape = atom.data
                return self._entry(name, domain, shape, tuple(self._whole(arg, at) for arg in atom.args))
            case "pos" | "zero":
                if not masks.is_single(sign := _sign(self._value(atom.arg, at))):
                    raise _Unclear
                return arb(int(sign == (masks.POSITIVE if atom.kind == "pos" else masks.NULL)))
            case "sum" | "prod" | "max":
                values = [self._value(atom.arg, inner) for inner in self._positions(atom.bound, at)]
                if atom.kind == "max" and values:
                    return reduce(arb.max, values)
                return sum(values, arb(0)) if atom.kind == "sum" else prod(values, start=arb(1))
            case "det" | "minv":
                m = atom.arg.atoms[0]
                size = self._size(m.bound[0].size)
                whole = arb_mat(size, size, [self._value(m.arg, i) for i in self._positions(m.bound, at)])
                if atom.kind == "det":
                    return whole.det()
                return whole.inv(nonstop=True)[self._whole(atom.args[1], at), self._whole(atom.args[2], at)]
            case "smooth":
                return (self._value(atom.arg, at) + arb.pi() * atom.data[1] / 2).sin()
        return ranges.applied(atom, [self._value(arg, at) for arg in atom.args])

    def _random(self, *key: object) -> Random:
        return Random(f"{self._seed} {key}")

    def _entry(self, name: str, domain: domains.Domain, shape: tuple[Size, ...], at: tuple[int, ...]) -> arb:
        if domain == domains.SIMPLEX:
            row = [
                self._entry(name, domains.POSITIVE, (), (*at[:-1], k)) for k in range(self._size(shape[-1]))
            ]
            return self._entry(name, domains.POSITIVE, (), at) / sum(row)
        if domain in (domains.SYMMETRIC, domains.POSDEF):
            a, b = (self._entry(name, domains.REAL, (), (*at[:-2], k)) for k in at[-2:])
            return a * b + arb(int(at[-1] == at[-2])) / (4 if domain == domains.POSDEF else -1)
        random = self._random(name, at)
        if self._seed in _TIED and domain in (domains.REAL, domains.NONNEGATIVE, domains.POSITIVE):
            return arb(1 if domain == domains.POSITIVE else min(self._seed, 1))
        if isinstance(domain, domains.Finite):
            return arb(rational(random.choice(domain.values)))
        if not isinstance(domain, domains.Interval):
            return arb(
                random.randrange(max(1, self._size(domain.size)) if isinstance(domain, domains.Range) else 5)
            )
        low, high = (None if end is None else arb(rational(end)) for end in (domain.low, domain.high))
        if low is not None and high is not None:
            return low + (high - low) * random.betavariate(0.6, 0.6)
        distance = arb(random.lognormvariate(0, 1.4)) * _FAR.get(self._seed, 1)
        if low is not None:
            return low + distance
        return distance * random.choice((-1, 1)) if high is None else high - distance


def _sign(ball: arb) -> int:
    return (
        masks.POSITIVE if ball > 0 else masks.NEGATIVE if ball < 0 else masks.NULL if ball == 0 else masks.ANY
    )
