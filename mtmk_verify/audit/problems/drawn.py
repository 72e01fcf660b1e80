"""Problems drawn from a user's Hypothesis strategies.

Hypothesis's own source of choices mixes in the constants of whichever modules are imported, so a seed would
not fix the problems. Its public `fuzz_one_input` takes the choices from bytes, which we supply. Any bytes
give values that the strategies allow, so editing the bytes never leaves their domain.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from hypothesis import Verbosity, given, settings
from hypothesis import strategies as st

from mtmk_verify.audit.interface import entries
from mtmk_verify.audit.problems.families import AGAIN, Extent, Family, Specimen, Supply, Values
from mtmk_verify.audit.problems.shapes import Shapes
from mtmk_verify.errors import InputError
from mtmk_verify.external.worker import members, plain

BYTES = 2**14  # twice what Hypothesis lets one draw use
CEILING = 192  # a float whose first byte is larger has a random negative exponent, such as 1e-200
FIRST_BYTES = 4  # these usually choose sizes, and so keep their whole range
FLOAT_BYTES = 9
ATTEMPTS = 200
EXAMPLES = 24  # from which the shapes are learnt
SHRINK_DRAWS = 60
Style = Callable[[np.random.Generator], np.ndarray]


def _generic(rng: np.random.Generator) -> np.ndarray:
    choices = rng.integers(CEILING, size=BYTES, dtype=np.uint8)
    choices[:FIRST_BYTES] = rng.integers(256, size=FIRST_BYTES)
    return choices


def _degenerate(rng: np.random.Generator) -> np.ndarray:
    """Runs of zero bytes give zeros and the ends of ranges, and repeated runs give repeated numbers."""
    choices, run = _generic(rng), FLOAT_BYTES * int(rng.choice([1, 2, 3, 4, 6]))
    for start in FIRST_BYTES + run * np.flatnonzero(rng.random(BYTES // run - 2) < 0.25):
        choices[start + run : start + 2 * run] = choices[start : start + run] * rng.integers(2)
    return choices


class _Fuzzer:
    def __init__(self, name: str, strategies: Mapping[str, st.SearchStrategy[Any]]) -> None:
        self.name, self.strategies, self._values = name, strategies, ()
        self._targets: dict[int, Callable[[bytes], bytes | None]] = {}

    def play(self, choices: np.ndarray, count: int | None = None) -> tuple[Values, int] | None:
        """The first `count` arguments and how many bytes they use, or None if Hypothesis refuses them."""
        count = count or len(self.strategies)
        if count not in self._targets:
            # Never the caller's profile, nor the one that CI selects.
            @settings(settings.get_profile("default"), database=None, verbosity=Verbosity.quiet)
            @given(st.tuples(*list(self.strategies.values())[:count]))
            def keep(values: tuple[Any, ...]) -> None:
                self._values = values  # type: ignore[assignment]

            self._targets[count] = keep.hypothesis.fuzz_one_input  # type: ignore[attr-defined]
        try:
            used = self._targets[count](choices.tobytes())
        except Exception as error:
            raise InputError(f"Model {self.name}: a strategy raised {error!r}.") from error
        return None if used is None else (dict(zip(self.strategies, self._values)), len(used))

    def find(self, style: Style, rng: np.random.Generator) -> tuple[np.ndarray, Values]:
        """Bytes that give a problem, and the problem. One with no absurd number is preferred."""
        found = None
        for _ in range(ATTEMPTS):
            if played := self.play(choices := style(rng)):
                sizes, second = np.abs(entries(plain(played[0]))), found is not None
                found = choices, played[0]
                if second or not np.any((sizes > 0) & (sizes < 1e-30)):
                    return found
        if found is None:
            raise InputError(
                f"Model {self.name}: its strategies gave no problem in {ATTEMPTS} tries. Loosen their "
                "filters. One draw holds about 900 numbers; for larger arrays, draw a seed and map it."
            )
        return found

    def single(self, style: Style, rng: np.random.Generator, among: int = 1) -> Specimen:
        """The largest of `among` draws."""
        choices, values = max((self.find(style, rng) for _ in range(among)), key=lambda pair: _bulk(pair[1]))
        return self._specimen(choices, values, rng)

    def _specimen(self, choices: np.ndarray, values: Values, rng: np.random.Generator) -> Specimen:
        def smaller() -> Iterator[Specimen]:
            """Fresh draws, and this one with an early choice lowered: the smallest of them first."""
            found: dict[object, tuple[np.ndarray, Values]] = {}  # one for each shape
            for k in range(SHRINK_DRAWS):
                edited = choices.copy() if k % 2 else _generic(rng)
                at = rng.integers(FIRST_BYTES)
                edited[at] &= (
                    (edited[at] - np.uint8(edited[at] > 0))
                    if k % 4 == 1
                    else rng.integers(256, dtype=np.uint8)
                )
                if (played := self.play(edited)) and _bulk(played[0]) < _bulk(values):
                    found[*self.shapes.measure(played[0]).values(), _bulk(played[0])] = edited, played[0]
            ordered = sorted(found.values(), key=lambda pair: _bulk(pair[1]))
            return (self._specimen(*pair, rng) for pair in ordered[:: 1 + len(ordered) // 20])

        return Specimen([values], smaller)

    def again(self, rng: np.random.Generator) -> Specimen:
        """A problem, then the same with one argument drawn again, for each argument from last to first."""
        choices, values = max((self.find(_generic, rng) for _ in range(3)), key=lambda pair: _bulk(pair[1]))
        problems = [values]
        ends = [0, *((self.play(choices, k + 1) or ({}, 0))[1] for k in range(len(values)))]
        for start, end in reversed(list(pairwise(ends))):
            one_number = end - start <= FLOAT_BYTES
            start = start if one_number else (start + end) // 2  # the sizes come first, and stay
            for _ in range(3 if one_number else 1):
                edited = choices.copy()
                edited[start:end] = _generic(rng)[BYTES - len(edited[start:end]) :]
                if start < end and (played := self.play(edited)):
                    problems.append(played[0])
        return Specimen(problems, lambda: iter(()))

    @cached_property
    def shapes(self) -> Shapes:
        rng = np.random.default_rng(0)
        examples = [self.find(_generic, rng)[1] for _ in range(EXAMPLES)]
        for name, value in examples[0].items():
            if not _is_data(value):
                raise InputError(
                    f"Model {self.name}: {name} must be made of numbers, text, arrays, lists and tables, "
                    "so that a file can hold it. For a kernel, draw its Gram matrix."
                )
        return Shapes(examples)

    def families(self, limits: Extent) -> list[Family]:
        self.shapes  # noqa: B018 (refuses what no solver can be given)
        kinds: list[tuple[str, Callable[[np.random.Generator], Specimen], float, bool]] = [
            ("generic entries", partial(self.single, _generic), 25, True),
            ("zeros, repeats and ends of ranges", partial(self.single, _degenerate), 12, False),
            ("the largest of ten draws", partial(self.single, _generic, among=10), 5, True),
            (AGAIN, self.again, 3, True),
        ]
        return [Family(kind, "all", draw, weight, plain, patience=10) for kind, draw, weight, plain in kinds]


def _bulk(values: Values) -> int:
    return len(entries(plain(values)))


def _is_data(value: object) -> bool:
    if callable(value):
        return False
    if (parts := members(value)) is not None:
        return all(map(_is_data, parts.values()))
    if isinstance(value, list | tuple):
        return all(map(_is_data, value))
    return value is None or isinstance(value, str) or np.asarray(value).dtype.kind in "biuf"


def supply(name: str, strategies: Mapping[str, st.SearchStrategy[Any]]) -> Supply:
    """The problems of the model `name`, with a strategy for each argument."""
    fuzzer = _Fuzzer(name, strategies)
    return Supply(
        fuzzer.families,
        lambda table: fuzzer.shapes.conform(table),
        lambda values: fuzzer.shapes.measure(values) or {"count of numbers": _bulk(values)},
    )
