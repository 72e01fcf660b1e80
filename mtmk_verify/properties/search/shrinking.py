"""From a witness to the plainest one that small edits reach: few numbers, and round ones."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from mtmk_verify.properties.search import stability, tape
from mtmk_verify.properties.search.drawing import Player
from mtmk_verify.properties.search.tape import Choice, Tape
from mtmk_verify.properties.search.trials import Case, Trials

EDITS = 1500  # that are tried in floats
CONFIRMED_EDITS = 150  # that are tried where each needs a rigorous run
CLEAR = 1e-3  # a violation may shrink to this score
LEAST_GAP = 1e-6  # and to this share of its gap


def shrink(trials: Trials, case: Case) -> Case:
    """Shrinking in floats is far quicker, but may end at a case that is only rounding."""

    def is_clear(rival: Case) -> bool:
        floats = rival.outcome
        return floats.status == "violated" and floats.score >= min(case.outcome.score / 2, CLEAR)

    def in_floats(rival: Case) -> Case | None:
        return (
            rival if is_clear(rival) and rival.outcome.gap >= min(case.outcome.gap, 1) * LEAST_GAP else None
        )

    def rigorously(rival: Case) -> Case | None:
        hidden = was_hidden and rival.outcome.status != "rejected"
        return rival if (is_clear(rival) or hidden) and is_clear(rival := trials.confirmed(rival)) else None

    if case.outcome.status == "suspect":
        plain = plainest(trials, case, in_floats, EDITS)
        steady = plain is not case and stability.classify(trials, plain) == "suspect"
        return replace(plain, outcome=replace(plain.outcome, detail=case.outcome.detail)) if steady else case
    was_hidden = not is_clear(trials.in_floats(Player(case.tape, trials.rng, reach=case.reach)))
    quick = trials.confirmed(plainest(trials, case, in_floats, 0 if was_hidden else EDITS))
    if quick is not case and quick.outcome.status == "violated":
        return quick
    return plainest(trials, case, rigorously, CONFIRMED_EDITS) if quick is not case or was_hidden else case


def plainest(trials: Trials, case: Case, accept: Callable[[Case], Case | None], edits: int) -> Case:
    visited, before = {tape.key(case.tape)}, None
    while case is not before:
        before = case
        for edit in _passes(case.tape):
            for edited in edit(case.tape):
                if len(visited) > edits:
                    return case
                if tape.key(edited) in visited:
                    continue
                visited.add(tape.key(edited))
                rival = trials.in_floats(Player(edited, reach=case.reach), case.stream.rounds)
                is_new = tape.key(rival.tape) == tape.key(edited) or tape.key(rival.tape) not in visited
                visited.add(tape.key(rival.tape))
                if is_new and tape.length(rival.tape) <= tape.length(case.tape) and (taken := accept(rival)):
                    case = taken
                    break
    return case


Edit = Callable[[Tape], Iterator[Tape]]


def _passes(original: Tape) -> Iterator[Edit]:
    """Sizes first, then all floats at once, then each number."""
    for place, choice in original.items():
        if not choice.is_continuous:
            yield lambda now, place=place: _smaller(now, place)  # type: ignore[misc]
    yield _units
    yield _rounded
    for place, choice in original.items():
        if choice.is_continuous:
            for index in range(choice.value.size) if isinstance(choice.value, np.ndarray) else [None]:
                yield lambda now, place=place, index=index: _plainer(now, place, index)  # type: ignore[misc]


def _smaller(original: Tape, place: str) -> Iterator[Tape]:
    if (choice := original.get(place)) is None or choice.is_continuous:
        return
    for value in tape.simpler(choice):
        yield original | {place: choice.at(value)}
    size = choice.value
    if choice.low < size <= 20 and any(size in np.shape(c.value) for c in original.values()):
        for index in range(size - 1):  # if it is a size, each row may be the one to go
            yield {p: _without(c, size, index) for p, c in original.items()} | {place: choice.at(size - 1)}


def _without(choice: Choice, size: int, index: int) -> Choice:
    value = choice.value
    for axis in (axis for axis, extent in enumerate(np.shape(value)) if extent == size):
        value = np.delete(value, index, axis)
    return choice._replace(value=value)


def _units(original: Tape) -> Iterator[Tape]:
    """All floats at 0 or 1, or else at 0 or ±1."""
    for unit in lambda x: np.abs(np.sign(x)), np.sign:
        edited = {place: c.at(unit(c.value) + 0.0) if c.is_continuous else c for place, c in original.items()}
        if tape.key(edited) == tape.key(original):
            return
        yield edited


def _rounded(original: Tape) -> Iterator[Tape]:
    if all(np.all(np.round(c.value, 1) == c.value) for c in original.values() if c.is_continuous):
        return
    for digits, scale in itertools.product([0, 1, 2, 3, 4, 6, 9], [1.0, tape.magnitude(original) or 1.0]):
        edited = {
            place: c.at(np.round(c.value / scale, digits) + 0.0) if c.is_continuous else c
            for place, c in original.items()
        }
        if tape.key(edited) == tape.key(original):
            return
        yield edited


def _plainer(original: Tape, place: str, index: int | None) -> Iterator[Tape]:
    whole = original.get(place)
    if (
        whole is None
        or (index is not None) != bool(np.ndim(whole.value))
        or (index or 0) >= np.size(whole.value)
    ):
        return
    old = (whole if index is None else whole.entry(index)).value
    for new in tape.simpler(whole._replace(value=old)):
        yield original | {place: whole.at(new) if index is None else whole.with_entry(index, new)}
        yield {  # with all its equals
            other: c.at(np.where(c.value == old, new, c.value)[()]) if c.is_continuous else c
            for other, c in original.items()
        }
