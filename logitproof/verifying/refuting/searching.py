"""The search for a counterexample. Floats propose points, and balls judge them."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from logitproof.language import tree
from logitproof.language.tree import Apply, Node
from logitproof.referees.sampling import Floats, Point, Sampler, Style, is_continuous, rational, rounded
from logitproof.verifying.refuting import sizing
from logitproof.verifying.refuting.certifying import QUICK, THOROUGH, Finding, certify, is_within
from logitproof.verifying.refuting.questions import COMPARISONS, ONE, ZERO, Question, operation
from logitproof.verifying.refuting.screening import Screen
from logitproof.verifying.refuting.sizing import Sizes

_BRANCHING = (*COMPARISONS, "-", "maximum", "minimum", "delta")
_PI, _TWO = tree.Constant("pi", shape=()), operation("+", ONE, ONE)
_LANDMARKS = [_PI, operation("/", _PI, _TWO), operation("log", _TWO), operation("sqrt", _TWO)]
_LANDMARKS += [operation("neg", x) for x in _LANDMARKS] + [
    operation("exp", x) for x in (ONE, operation("neg", ONE))
]
_PLENTY: dict[Style, int] = {"plain": 64, "round": 128, "wild": 320}


@dataclass
class Evidence:
    """What a search that found nothing saw."""

    points: int = 0  # at which `given` held and both sides were defined
    certified: int = 0  # those of them that were checked in ball arithmetic
    largest: int = 0  # of the sizes tried
    equation: bool = False
    tried: bool = False

    def __str__(self) -> str:
        if not self.tried:
            return "no point was tried: no size is both allowed and small enough to evaluate"
        if not self.points:
            return "no point was found at which the conditions hold and both sides are defined"
        sizes = f", with sizes up to {self.largest}" if self.largest else ""
        agree = "the sides could not be told apart" if self.equation else "it did not fail"
        balls = f"; in ball arithmetic {agree} at {self.certified:,} of them" if self.certified else ""
        return f"no counterexample among {self.points:,} point{'s' * (self.points > 1)}{sizes}{balls}"


class Search:
    """Each way of looking yields what it finds. The order is fixed; the clock only cuts it short."""

    def __init__(self, question: Question, seconds: float = math.inf) -> None:
        self.question, self.deadline = question, time.monotonic() + seconds
        self.sampler = Sampler(question.symbols, 0, question.constants)
        self.evidence = Evidence(equation=question.op == "==" and not question.is_test)
        self.wants_undefined = self.wants_ones = True
        self._turn = 0

    @property
    def late(self) -> bool:
        return time.monotonic() > self.deadline

    def glance(self) -> Iterator[Finding]:
        for turn, sizes in enumerate(self._wanted(itertools.islice(sizing.candidates(self.question), 4))):
            count = 12 if self.question.given or self.question.op != "==" else 4
            yield from self.scatter(sizes, {"plain": count, "round": 3 * count}, 1 if turn else 2, QUICK)

    def dig(self, briefly: bool = False) -> Iterator[Finding]:
        every = list(itertools.islice(sizing.candidates(self.question), 16 if briefly else 60))
        light = [sizes for sizes in every if self.question.weight(sizes) < 50_000] or every[:1]
        for sizes in self._wanted(light[:3]):
            yield from self.scatter(sizes, _PLENTY, 6, THOROUGH)
            yield from self.sweep(sizes, ["plain", "wild", "round"])
        for sizes in self._wanted(light[3:]):
            yield from self.scatter(sizes, _PLENTY, 2, THOROUGH)
        for sizes in self._wanted(light[:3]):
            yield from self.roots(sizes)
            yield from self.climb(sizes)
        if briefly:
            return
        for sizes in self._wanted(light[:2]):
            yield from self.ties(sizes)
            yield from self.sweep(sizes, ["wild", "wild", "round"] * 30)
        for sizes in self._wanted(light[3:14]):
            yield from self.climb(sizes)

    def is_inhabited(self) -> bool:
        """Whether some point certainly satisfies `given` and has both sides defined."""
        question = self.question
        every = sizing.candidates(question)
        small = sorted(itertools.islice(every, 4), key=question.weight)
        for turn, sizes in enumerate(itertools.chain(small, small, itertools.islice(every, 60))):
            screen = self.screen(sizes, self.draw(sizes, {"plain": 16} if turn < len(small) else _PLENTY))
            if turn >= len(small) and question.given and not (screen.allowed.any() or question.equations):
                screen = self._climbed(sizes) or screen
            unseen = question.equations or question.has_limits or turn < 2 * len(small)
            merit = 1 * screen.defined + screen.allowed + screen.promising
            columns = np.argsort(np.floor(screen.wildness / 3) - 1e3 * merit, kind="stable")
            for column in columns[: 3 if unseen or screen.defined.any() else 0]:
                if (point := self.point(screen, column)) and is_within(question, point):
                    return True
                if turn and self.late:
                    return False
            if turn and self.late:
                break
        return False

    def _wanted(self, choices: Iterable[Sizes]) -> Iterator[Sizes]:
        for sizes in choices:
            if not self.late and (self.wants_ones or not sizing.ones(self.question, sizes)):
                yield sizes

    def screen(self, sizes: Sizes, floats: Floats) -> Screen:
        return Screen(self.question, sizes, floats, sizing.instances(self.question, self._turn))

    def draw(self, sizes: Sizes, counts: dict[Style, int]) -> Floats:
        share = min(1, 2e6 / self.question.weight(sizes) / sum(counts.values()))
        parts = [self.sampler.draw(sizes, math.ceil(count * share), style) for style, count in counts.items()]
        floats = {name: np.concatenate([part[name] for part in parts], -1) for name in parts[0]}
        # Two points are often drawn close together, to see a dent that a long chord passes over.
        random = self.sampler.random
        for symbol in self.question.symbols:
            if symbol.name in self.question.twins and is_continuous(symbol.domain):
                first, second = floats[self.question.twins[symbol.name]], floats[symbol.name]
                step = 10.0 ** -np.maximum(0, np.arange(first.shape[-1]) % 8 - 3)
                near = first + step * np.round(random.normal(size=first.shape), 1)
                floats[symbol.name] = np.where(step == 1, second, Sampler.nearest(symbol.domain, near, sizes))
        return floats

    def judge(self, point: Point | None, ladder: tuple[int, ...]) -> Iterator[Finding]:
        if point is None or self.late:
            return
        weight = self.question.weight(point.sizes)
        outcome = certify(
            self.question, point, ladder[: 3 if weight < 2_000 else 2 if weight < 10_000 else 1]
        )
        self.evidence.tried = True
        if isinstance(outcome, Finding):
            if self.wants_undefined or not outcome.undefined:
                yield outcome
        elif outcome in ("holds", "close"):
            self.evidence.certified += not self.question.has_limits
            self.evidence.points += 1
            self.evidence.largest = max(self.evidence.largest, *point.sizes.values(), 0)

    def point(self, screen: Screen, column: int) -> Point | None:
        point = self.sampler.exact(screen.sizes, screen.floats, column)
        return point and replace(point, functions=screen.functions)

    def scatter(
        self, sizes: Sizes, counts: dict[Style, int], tries: int, ladder: tuple[int, ...]
    ) -> Iterator[Finding]:
        screen = self.screen(sizes, self.draw(sizes, counts))
        self._turn += 1
        if not self.question.has_limits:
            yield from self.suspects(screen, tries, ladder)
        if self.question.equations or self.question.has_limits:  # which floats cannot see
            columns = np.flatnonzero(screen.promising | ~screen.promising.any())
            for column in columns[np.linspace(0, len(columns) - 1, min(len(columns), 3 * tries), dtype=int)]:
                yield from self.judge(self.point(screen, column), ladder)

    def suspects(self, screen: Screen, tries: int, ladder: tuple[int, ...]) -> Iterator[Finding]:
        self.evidence.tried = True
        if count := int((screen.defined & ~screen.broken).sum()):
            self.evidence.points += count if screen.floats else 1
            self.evidence.largest = max(self.evidence.largest, *screen.sizes.values(), 0)
        if screen.broken.any():
            # A clear failure at a mild point first; rounding is the likelier cause of the others.
            doubt = (screen.excess < 1e-6) * 4 + np.floor(screen.wildness / 2)
            columns = np.flatnonzero(screen.broken)
            columns = columns[np.argsort(doubt[columns], kind="stable")]
            if len(columns) > 3 * tries:
                spread = np.linspace(tries, len(columns) - 1, 2 * tries * (ladder == THOROUGH), dtype=int)
                columns = np.concatenate([columns[:tries], columns[spread]])
            for column in columns[: max(1, 10_000 // self.question.weight(screen.sizes))]:
                yield from self.judge(self.point(screen, column), ladder)
        for column in np.flatnonzero(screen.lopsided & (screen.wildness < 3))[:tries]:
            if self.wants_undefined:
                yield from self.judge(self.point(screen, column), ladder[:2])

    def sweep(self, sizes: Sizes, styles: Sequence[Style]) -> Iterator[Finding]:
        """Balls alone, for differences that floats round away or overflow on."""
        most = max(2, 10_000 // self.question.weight(sizes)) if self.question.symbols else 1
        for style in styles[:most]:
            screen = self.screen(sizes, self.draw(sizes, {style: 16}))
            self._turn += 1
            yield from self.judge(self.point(screen, int(screen.allowed.argmax())), THOROUGH)

    def climb(self, sizes: Sizes) -> Iterator[Finding]:
        if screen := self._climbed(sizes):
            yield from self.suspects(screen, 4, THOROUGH)

    def _climbed(self, sizes: Sizes, chains: int = 24, brood: int = 8, rounds: int = 40) -> Screen | None:
        """Several random walks uphill on the margin, each from one of the best of many points."""
        question, random = self.question, self.sampler.random
        if not question.symbols or question.has_limits or question.weight(sizes) > 5_000:
            return None
        start = self.screen(sizes, self.draw(sizes, {"plain": 128, "round": 32, "wild": 96}))
        ranks = np.argsort(-start.score(np.array(1.0)) + np.maximum(0, start.wildness - 6))
        best = _columns(
            start.floats, np.resize(np.concatenate([ranks[: chains // 2], ranks[chains::5]]), chains)
        )
        floors, steps = np.resize([1.0, 1e-30, 1e6], chains), np.full(chains, 0.5)
        scores = self.screen(sizes, best).score(floors)
        for _ in range(rounds):
            tried = np.repeat(steps, brood) * 4.0 ** random.normal(size=chains * brood)
            screen = self.screen(sizes, self._mutated(sizes, best, brood, tried))
            new = screen.score(np.repeat(floors, brood))
            picks = new.reshape(chains, brood).argmax(1) + brood * np.arange(chains)
            better = new[picks] > scores
            best = {name: np.where(better, screen.floats[name][..., picks], x) for name, x in best.items()}
            scores, steps = (
                np.maximum(scores, new[picks]),
                np.where(better, tried[picks], steps / 2).clip(0, 10),
            )
            if self.late or (screen.defined & (screen.excess > 1e-3) & (screen.wildness < 4)).any():
                break
        best = _columns(best, np.argsort(-scores))
        return self.screen(sizes, self._with_roundings(sizes, best))

    def _mutated(self, sizes: Sizes, parents: Floats, brood: int, steps: np.ndarray) -> Floats:
        random, children = self.sampler.random, {}
        share = random.choice([0.3, 0.6, 1], len(steps))
        for symbol in self.question.symbols:
            x = np.repeat(parents[symbol.name], brood, -1)
            noise = random.normal(size=x.shape) * (random.random(x.shape) < share)
            # Added, scaled, or scaled as a whole: a tail is reached only by factors.
            moves = [
                x + steps * noise,
                x * np.exp(steps * noise),
                x * np.exp(steps * random.normal(size=len(steps))),
            ]
            moved = np.choose(np.minimum(random.integers(-1, 3, len(steps)).clip(0), 2), moves)
            if not is_continuous(symbol.domain):
                moved = x + noise * (random.random(x.shape) < 0.3)
            children[symbol.name] = Sampler.nearest(symbol.domain, moved, sizes)
        return children

    def _with_roundings(self, sizes: Sizes, floats: Floats) -> Floats:
        """A margin that only touches zero does so at a round point, which a search merely nears."""

        def simple(x: float) -> float:
            return rounded(rational(x).limit_denominator(60)) if math.isfinite(x) else x

        def roundings(x: np.ndarray) -> np.ndarray:
            fractions = np.vectorize(simple, otypes=[float])(x)
            return np.concatenate([fractions, np.round(x, 3), np.round(x, 6), x], -1)

        return {
            s.name: Sampler.nearest(s.domain, roundings(floats[s.name]), sizes) for s in self.question.symbols
        }

    def roots(self, sizes: Sizes, count: int = 128) -> Iterator[Finding]:
        """Points where a difference inside the claim is zero: ties, and the middles of narrow windows."""
        question, random = self.question, self.sampler.random
        gaps = _gaps(question)
        free = [symbol for symbol in question.symbols if is_continuous(symbol.domain)]
        if not gaps or not free or question.has_limits or question.weight(sizes) > 5_000:
            return
        floats = self.draw(sizes, {"plain": count // 2, "round": count // 2})
        count = floats[free[0].name].shape[-1]
        which, luck = random.integers(len(gaps), size=count), random.random(count)
        # Each point moves one entry of one symbol, towards the zero of one entry of one difference.
        mover, directions = random.integers(len(free), size=count), {}
        for number, symbol in enumerate(free):
            shape = floats[symbol.name].shape
            entries = math.prod(shape[:-1])
            chosen = np.arange(entries)[:, None] == (random.random(count) * entries).astype(int)
            directions[symbol.name] = (chosen & (mover == number)).reshape(shape)

        def moved(by: np.ndarray) -> Floats:
            return floats | {name: floats[name] + by * along for name, along in directions.items()}

        def height(by: np.ndarray) -> np.ndarray:
            batch, heights = self.screen(sizes, moved(by)).batch, np.zeros(count)
            for number in np.unique(which):
                if len(rows := batch.value(gaps[number]).reshape(-1, count)):
                    heights = np.where(
                        which == number, rows[(luck * len(rows)).astype(int), range(count)], heights
                    )
            return heights

        old, new = np.zeros(count), np.full(count, 0.125)
        before = height(old)
        for _ in range(14):
            now = height(new)
            step = np.where(np.isfinite(now), now * (new - old) / (now - before), (new - old) / 2)
            keep = np.isfinite(now)
            old, before = np.where(keep, new, old), np.where(keep, now, before)
            new = new - np.where(np.isfinite(step), step, 0)
        beside = random.choice([-1, 1], count) * 10.0 ** -random.integers(2, 13, count)
        for by in (new, new + beside):
            found = self._with_roundings(sizes, moved(by))
            yield from self.suspects(self.screen(sizes, found), 4, THOROUGH)
        for column in range(min(count, 20_000 // question.weight(sizes) // 16)):
            yield from self.judge(self.point(self.screen(sizes, found), 3 * count + column), THOROUGH[:2])

    def ties(self, sizes: Sizes) -> Iterator[Finding]:
        """The same zeros, solved for exactly. They may be irrational, and a claim may fail nowhere else."""
        if self.question.weight(sizes) > 1_000 or not self.question.symbols:
            return
        pairs = [
            g.args if isinstance(g, Apply) and g.function == "-" else (g, ZERO) for g in _gaps(self.question)
        ]
        # A margin that only touches zero, at a point that is not rational, does so at a well-known one.
        scalars = [s for s in self.question.symbols if not s.shape and is_continuous(s.domain)]
        for sides in [*pairs[:12], *itertools.product(scalars[:3], _LANDMARKS)]:
            tied = replace(self.question, given=(*self.question.given, operation("==", *sides)))
            for _ in range(2):
                point = self.point(self.screen(sizes, self.draw(sizes, {"round": 1})), 0)
                outcome = point and not self.late and certify(tied, point)
                # An undefined side would be rare here, and so would kinks that cancel.
                if isinstance(outcome, Finding) and not outcome.undefined and not self.question.levels:
                    yield outcome


def _columns(floats: Floats, columns: np.ndarray) -> Floats:
    return {name: x[..., columns] for name, x in floats.items()}


def _gaps(question: Question) -> list[Node]:
    gaps: list[Node] = [operation("-", question.left, question.right)] if question.fails_on_ties else []
    for node in question.nodes:
        if isinstance(node, Apply) and any(isinstance(inner, tree.Symbol) for inner in tree.walk(node)):
            gap: Node
            if node.function in _BRANCHING:
                gap = Apply("-", node.args, shape=node.shape)
            elif node.function == "+":
                gap = node
            elif node.function == "log":
                gap = operation("-", node.args[0], ONE)
            else:
                continue
            loops = tuple(sorted(gap.loops, key=lambda loop: loop.name))
            gaps.append(
                tree.Build(loops, gap, shape=(*(n.size for n in loops), *gap.shape)) if loops else gap
            )
    return gaps
