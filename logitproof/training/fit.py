"""What a solver hands back."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Fit:
    params: dict[str, np.ndarray]
    value: float
    converged: bool  # true only at a minimum, to within the tolerance
    message: str  # why the solver stopped
    solver: str
    iterations: int
    history: tuple[float, ...] = field(repr=False)  # the objective at the start and after each iteration
    seconds: float
    at_kink: bool = False  # not converged only because the objective is not smooth where it stopped
