"""The readings of an ambiguous formula, from the most to the least natural.

Code that meets an ambiguity asks `pick`, and goes on as if there were none. It is then run again with
other answers.
"""

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


class Choices:
    def __init__(self, answers: Mapping[str, int]) -> None:
        self.answers = answers
        self.asked: dict[str, int] = {}  # how many options each question had

    def pick(self, question: str, options: Sequence[T]) -> T:
        """The first option is the natural one. A question gets one answer throughout a reading."""
        if len(options) > 1:
            self.asked.setdefault(question, len(options))
        return options[min(self.answers.get(question, 0), len(options) - 1)]

    def instead(self, question: str) -> bool:
        return self.pick(question, (False, True))


def explore(attempt: Callable[[Choices], T | None], most: int) -> Iterator[T]:
    """What the attempts give, with the fewest unnatural answers first. None is a reading that fails."""
    queue: list[tuple[int, int, dict[str, int]]] = [(0, 0, {})]
    seen: set[frozenset[tuple[str, int]]] = set()
    found = False
    for _ in range(most):
        if not queue:
            return
        cost, _, answers = heapq.heappop(queue)
        choices = Choices(answers)
        if (outcome := attempt(choices)) is not None:
            # Whatever it took to make sense of the formula at all is not held against its variations.
            cost, found = cost if found else 0, True
            yield outcome
        for question, count in choices.asked.items():
            for option in range(1, count) if question not in answers else ():
                varied = answers | {question: option}
                if (key := frozenset(varied.items())) not in seen:
                    seen.add(key)
                    heapq.heappush(queue, (cost + (2 if outcome else 3), len(seen), varied))
