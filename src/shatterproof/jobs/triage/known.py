"""The answers of a triage that is under way, which carry its seed and its terms."""

from typing import Any, Self

import numpy as np

from shatterproof.arrays import Floats


class Known(np.ndarray[Any, np.dtype[np.float64]]):
    """1 for right, 0 for wrong and NaN for unchecked. Copies and pickles keep the rest."""

    seed: int | None
    terms: tuple[Any, ...] | None

    @classmethod
    def of(cls, answers: Floats, seed: int | None, terms: tuple[Any, ...] | None) -> Self:
        known = answers.view(cls)
        known.seed, known.terms = seed, terms
        return known

    def __array_finalize__(self, origin: Any) -> None:
        self.seed, self.terms = getattr(origin, "seed", None), getattr(origin, "terms", None)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Known.of, (np.asarray(self), self.seed, self.terms)
