"""A claim: a statement written once, with what a reader needs to know about it."""

import dataclasses
import inspect
import linecache
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from hypothesis.errors import InvalidArgument
from hypothesis.strategies import SearchStrategy

from mtmk_verify.errors import InputError, unknown
from mtmk_verify.properties.search.adapter import describe

Verdict = Literal["proved", "holds", "refuted", "suspect", "inconclusive", "unchecked"]
Fault = Literal["error", "corner case", "misprint", "remark"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
FAULTS: tuple[Fault, ...] = get_args(Fault)
REGISTER = "__claims__"  # the list, in each module, of the claims made while it was imported
Body = Callable[..., Any]


@dataclass(frozen=True)
class Bites:
    """A probability bound as a function of n, with its other parameters held.

    Args:
        bound: The bound at each n.
        setting: Those other parameters, in words, such as "ε = 0.1".
    """

    bound: Callable[[int], float]
    setting: str

    def start(self) -> int | None:
        """The n from which a bound that falls with n is below 1, if that is before 10^30."""
        low, high = 0, 1
        while self.bound(high) >= 1:
            low, high = high, 2 * high
            if high > 1e30:
                return None
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.bound(middle) >= 1 else (low, middle)
        return high


@dataclass(frozen=True, kw_only=True)
class About:
    """The description of a claim. None of it decides the verdict, though an expected proof gets more work."""

    id: str
    title: str = ""
    source: str = ""
    hypotheses: str = ""
    statement: str = ""  # TeX
    note: str = ""
    fixed: str = ""  # the dimensions at which a proof is made
    expected: Verdict = "holds"
    fault: Fault | None = None  # what a refutation says about the source
    repair: str = ""
    extraction: bool = False  # the fault may be damage from text extraction
    survives: str = ""  # whether the main theorem does
    weak: str = ""  # why `holds` is weak evidence
    rests_on: Sequence[str] = ()
    sharp: float | None = None  # the supremum of the ratio of the two sides


@dataclass(frozen=True, kw_only=True)
class Claim(About):
    body: Body | None = None
    symbolic: bool = False
    reason: str = ""  # why there is no body
    strategies: Mapping[str, SearchStrategy[Any]] = field(default_factory=dict)
    effort: float = 1.0
    supplied: Sequence[Mapping[str, Any]] = ()
    regression: Sequence[Mapping[str, Any]] = ()
    bites: Bites | None = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        assert self.body
        return self.body(*args, **kwargs)


def claim(
    id: str,
    /,
    *,
    title: str = "",
    source: str = "",
    hypotheses: str = "",
    statement: str = "",
    note: str = "",
    fixed: str = "",
    expected: Verdict = "holds",
    fault: Fault | None = None,
    repair: str = "",
    extraction: bool = False,
    survives: str = "",
    weak: str = "",
    rests_on: Sequence[str] = (),
    sharp: float | None = None,
    effort: float = 1.0,
    supplied: Sequence[Mapping[str, Any]] = (),
    regression: Sequence[Mapping[str, Any]] = (),
    bites: Bites | None = None,
    **arguments: Any,
) -> Callable[[Body], Claim]:
    """Mark a function as a claim. It returns comparisons, such as `mv.leq(a, b)`.

    Args:
        id: The name of the claim. `ID.repaired` is shown beside `ID`.
        title: One sentence. By default, the first paragraph of the docstring.
        source: Where it is stated, such as "Lemma G.4".
        hypotheses: What it assumes, in plain text.
        statement: The formula in TeX, without dollar signs.
        note: More for the reader. By default, the rest of the docstring.
        fixed: The dimensions at which it is stated, if they are fixed.
        expected: The verdict that counts as success. `proved` also counts where `holds` is expected.
        fault: What a refutation says about the source: error, corner case, misprint or remark.
        repair: How to mend a false statement.
        extraction: Whether the fault may be damage from text extraction.
        survives: Whether the main theorem survives, in a sentence that starts with Yes or No.
        weak: Why `holds` would be weak evidence for this claim, if it would.
        rests_on: The ids of the results that it uses.
        sharp: The supremum of the ratio of the sides. Its pytest test fails below 99% of that.
        effort: Multiplies the number of cases that are tried.
        supplied: Inputs to try if the search finds nothing. Such a witness is marked as supplied.
        regression: Inputs that its pytest test confirms and that the search never sees.
        bites: A probability bound as a function of n, to report the n from which it is below 1.
        **arguments: A Hypothesis strategy for each argument of the function.
    """
    keywords = dict(locals())
    defaults = claim.__kwdefaults__ or {}
    keywords = {name: keywords[name] for name in defaults if keywords[name] is not defaults[name]} | arguments
    strategies = {name: value for name, value in keywords.items() if isinstance(value, SearchStrategy)}
    details = {name: value for name, value in keywords.items() if name not in strategies}
    _check_id(id)

    def decorate(body: Body) -> Claim:
        body = body.body if isinstance(body, Claim) and body.body else body
        signature = inspect.signature(body)
        if strays := [name for name in details if name in signature.parameters]:
            raise InputError(f"Claim {id}: {strays[0]} needs a strategy; for one value write st.just(value).")
        try:
            for strategy in strategies.values():
                describe(strategy)
        except (InputError, InvalidArgument) as error:
            raise InputError(f"Claim {id}: {error}") from error
        try:
            signature.bind(**strategies)
        except TypeError as error:
            raise InputError(f"Claim {id}: its strategies do not match its arguments: {error}.") from error
        return _register(id, details, body=body, strategies=strategies)

    return decorate


def proof(id: str, /, **details: Any) -> Callable[[Body], Claim]:
    """Mark a function with no arguments that compares SymPy expressions. It is both proved and searched.

    Args:
        id: The name of the claim.
        **details: The keywords of `mv.claim` that describe it. `expected` is `proved` unless given.
    """
    _check_id(id)
    return lambda body: _register(id, {"expected": "proved"} | details, body=body, symbolic=True)


def unchecked(id: str, reason: str, /, **details: Any) -> Claim:
    """Record a statement that no machine can check.

    Args:
        id: The name of the claim.
        reason: Why it cannot be checked.
        **details: The keywords of `mv.claim` that describe it.
    """
    _check_id(id)
    return _register(id, {"expected": "unchecked"} | details, reason=reason)


def _check_id(id: Any) -> None:
    if not isinstance(id, str) or not id.strip():
        raise InputError('A claim starts with its id, as in @mv.claim("am-gm", a=st.floats(0, 1)).')


def _register(id: str, details: dict[str, Any], **parts: Any) -> Claim:
    options = [f.name for f in dataclasses.fields(About)[1:]] + ["effort", "supplied", "regression", "bites"]
    for name in details:
        if name not in options:
            raise InputError(f"Claim {id}: {unknown('keyword', name, options)}")
    title, *rest = re.split(r"\n\s*\n", inspect.cleandoc(getattr(parts.get("body"), "__doc__", None) or id))
    prose: dict[str, Any] = {"title": " ".join(title.split()), "note": " ".join(" ".join(rest).split())}
    made = Claim(id=id, **prose | details, **parts)
    if made.expected not in VERDICTS:
        raise InputError(f"Claim {id}: {unknown('verdict', str(made.expected), VERDICTS)}")
    if made.fault not in (None, *FAULTS):
        raise InputError(f"Claim {id}: {unknown('fault', str(made.fault), FAULTS)}")
    if not 0 < made.effort <= 1e4 or isinstance(made.rests_on, str):
        raise InputError(f"Claim {id}: effort must be between 0 and 10,000, and rests_on a list of ids.")
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    if frame:
        linecache.getlines(frame.f_code.co_filename)  # confirmation must read the source as it is now
        frame.f_globals.setdefault(REGISTER, []).append(made)
    return made
