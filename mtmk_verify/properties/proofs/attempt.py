"""From a claim to an attempt at its proof: trace every path, and prove every goal of each."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from mtmk_verify.properties.arguments import describe, encode
from mtmk_verify.properties.claims import Claim
from mtmk_verify.properties.comparisons import Rejected, Vacuous
from mtmk_verify.properties.interpreter import Unsupported
from mtmk_verify.properties.proofs import candidates, text
from mtmk_verify.properties.proofs.logic import effort
from mtmk_verify.properties.proofs.logic.formulas import truth
from mtmk_verify.properties.proofs.logic.problems import Proof
from mtmk_verify.properties.proofs.logic.prover import Prover
from mtmk_verify.properties.proofs.logic.ranges import Bounds, Range
from mtmk_verify.properties.proofs.logic.terms import Node, inside
from mtmk_verify.properties.proofs.record import Attempt
from mtmk_verify.properties.proofs.tracing.paths import Excluded, Goal, Path, Restart, SizePlan, following
from mtmk_verify.properties.proofs.tracing.tracer import Tracer

# Units of work. Those of a plan are scaled with the claim's effort, and each step or lemma earns more.
FIRST_PLAN, LATER_PLAN, HINT, TRACING = 4_000_000, 1_200_000, 400_000, 1_500_000
LEAST_EFFORT, EXPECTED, MOST_EFFORT = 0.05, 2, 10  # the second is the least for a claim that expects a proof
LARGE_SIZE = 10**9
MOST_PATHS, MOST_STEPS, MOST_MODELS, MOST_CANDIDATES = 600, 60, 8, 3
TRUSTS = {
    "algebra": "normal forms",
    "intervals": "Arb",
    "subdivision": "Arb",
    "z3": "Z3",
    "gram": "the Gram reduction",
    "sums": "the reduction of sums",
    "spectral": "the spectral reduction",
    "calculus": "rules of calculus",
    "sympy": "SymPy's simplification",
}
_UNDEFINED = "It may be undefined"
_HEADINGS = {
    "statement": "Goal",
    "step": "Step",
    "premise": "Hypothesis of a lemma",
    "definedness": "Defined",
}


@dataclass
class _Run:
    """One plan, followed along every path."""

    claim: Claim
    plan: SizePlan
    using: tuple[Claim, ...]  # the claims whose proofs wait for this one
    prover: Prover = field(default_factory=Prover)
    steps: list[str] = field(default_factory=list)
    trusts: list[str] = field(default_factory=list)
    lemmas: dict[int, tuple[bool, Attempt]] = field(default_factory=dict)
    stage: str = "tracing"
    every_size: bool = True
    explicit: bool = False  # whether some path left out some lengths of an array
    traced: bool = False

    def attempt(self) -> Attempt:
        try:
            self.prover.patient = first = self.plan.sizes == self.plan.constants == "any"
            share = max(self.claim.effort * min(self.claim.effort, 1), LEAST_EFFORT)
            share = min(max(share, EXPECTED * (self.claim.expected == "proved")), MOST_EFFORT)
            with effort.workspace(int(share * (FIRST_PLAN if first else LATER_PLAN))):
                while True:
                    try:
                        return self._follow_paths()
                    except Restart:
                        self.steps, self.trusts, self.every_size, self.explicit = [], [], True, False
        except effort.Exhausted:
            return Attempt(failure=f"The limit on work was reached at {self.stage}.")
        except Unsupported as error:
            return Attempt(failure=f"The prover cannot follow it: {error}.")
        except (Exception, Rejected, Vacuous) as error:
            return Attempt(failure=f"The prover cannot follow it: {type(error).__name__}: {error}.")

    def _follow_paths(self) -> Attempt:
        script: list[int] | None = []
        stated = False
        for count in range(1, MOST_PATHS + 1):
            assert script is not None
            with following(self.plan, self.prover, script) as path:
                self._trace(path)
                for goal in path.goals:
                    if (proof := self._prove(goal)) is None:
                        failure = self._failure(path, goal)
                        if not (path.choices and self.prover.holds(goal.context, truth(False))):
                            return failure
                        break  # no input takes this branch
                    self._record(goal, proof)
                reached = [goal for goal in path.goals if goal.role == "statement"]
                stated = stated or (bool(reached) and not self.prover.holds(reached[0].context, truth(False)))
            self.trusts += [TRUSTS.get(name, name) for name in path.trusts]
            if (script := path.next_script()) is None:
                return self._success(count) if stated else Attempt(failure="No input meets its hypotheses.")
        raise Unsupported("it has too many branches")

    def _trace(self, path: Path) -> None:
        self.stage = "tracing"
        try:
            if self.claim.symbolic:
                from mtmk_verify.properties.proofs.tracing.expressions import trace

                trace(self.claim)
            elif (drawer := effort.within(TRACING, Tracer(self._lemma).run, self.claim)) is None:
                raise effort.Exhausted
            else:
                self.explicit |= drawer.explicit
                self.every_size &= not self._caps_a_size(path)
            self.traced = True
        except Excluded:
            pass
        except (Exception, Unsupported):
            if not path.choices or not path.holds(truth(False)):  # no input takes this branch
                raise

    def _caps_a_size(self, path: Path) -> bool:
        """Whether a hypothesis speaks of sizes alone, and may fail when they are large."""
        for formula in path.context.hypotheses:
            atoms = [atom for atom in inside(formula, binders=True) if atom.kind == "var"]
            large = Bounds(box=dict.fromkeys(atoms, Range.of(LARGE_SIZE, None)))
            if (
                atoms
                and all(atom.args[0].name in self.plan.axes for atom in atoms)
                and not large.decide(formula)
            ):
                return True
        return False

    def _prove(self, goal: Goal) -> Proof | None:
        self.stage = f"`{goal.line}`"
        self.prover.models.clear()
        effort.grant(HINT * (goal.role in ("step", "premise") and len(self.steps) < MOST_STEPS))
        return self.prover.prove(goal.context, goal.formula)

    def _lemma(self, claim: Claim) -> bool:
        if id(claim) not in self.lemmas:
            if any(claim is other for other in (self.claim, *self.using)):
                raise Unsupported(f"the claim {claim.id} uses itself")
            for loose in True, False:
                run = _Run(claim, SizePlan(loose=loose), (self.claim, *self.using))
                if (found := run.attempt()).proved and not run.explicit:
                    break
            else:
                raise Unsupported(f"the claim {claim.id}, which it uses, is not proved for all sizes")
            self.lemmas[id(claim)] = loose, found
        loose, found = self.lemmas[id(claim)]
        self.trusts += found.trusts
        return loose

    def _record(self, goal: Goal, proof: Proof) -> None:
        self.trusts += [TRUSTS[step.rule] for step in proof if step.rule in TRUSTS]
        if goal.role == "definedness":
            self.steps.append(f"Defined: {_condition(goal)}.")
        else:
            sentences = " ".join(dict.fromkeys(map(text.sentence, proof))) or "It is already known."
            self.steps.append(f"{_HEADINGS[goal.role]} `{goal.line}`: {sentences}")

    def _success(self, paths: int) -> Attempt:
        plan, scope = self.plan, []
        sized = bool(plan.axes or plan.lengths)
        every_size = self.every_size and not self.explicit and sized and plan.sizes == plan.constants == "any"
        if sized:
            scope.append(
                "Arrays may have any size." if every_size else "Arrays have the sizes that are drawn."
            )
        if paths > 1:
            scope.append(f"Its branches and choices make {paths} cases, and each is proved.")
        steps = list(dict.fromkeys(scope + self.steps))
        if len(steps) > MOST_STEPS:
            steps[MOST_STEPS:] = [f"The {len(steps) - MOST_STEPS} other steps are of the same kinds."]
        return Attempt(
            proved=True, every_size=every_size, steps=tuple(steps), trusts=tuple(sorted(set(self.trusts)))
        )

    def _failure(self, path: Path, goal: Goal) -> Attempt:
        models: list[dict[Node, Any]] = [*reversed(self.prover.models), {}]
        found = (candidates.inputs_at(path, model) for model in models[:MOST_MODELS])
        points = {repr(point): point for point in found if point is not None}
        if goal.role != "definedness":
            failure = f"No rule proves the {_HEADINGS[goal.role].lower()} `{goal.line}`."
        else:
            failure = f"{_UNDEFINED}: nothing shows that {_condition(goal)}."
            if any(points.values()):
                failure += f" See {_written(next(iter(points.values())))}."
        return Attempt(
            failure=failure,
            steps=tuple(dict.fromkeys(self.steps))[:MOST_STEPS],
            candidates=tuple(points.values())[:MOST_CANDIDATES],
        )


def _condition(goal: Goal) -> str:
    return f"{goal.what}, in `{goal.line}`" if goal.line else goal.what


def _written(point: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {describe(encode(x))}" for name, x in point.items())


def _later_plans(first: SizePlan, traced: bool) -> Iterator[SizePlan]:
    """Plans that use more and more of what is known about sizes."""
    if traced and (first.axes or first.lengths):
        yield SizePlan("range", "range")
    if first.axes and first.lengths:
        yield SizePlan("range", "each")
    if first.axes or first.lengths:
        yield SizePlan("each", "each")


def prove(claim: Claim) -> Attempt:
    """Try to prove `claim`. Whatever goes wrong is reported in the attempt, and never raised."""
    if claim.body is None:
        return Attempt(failure="It has no body.")
    first = _Run(claim, SizePlan(), ())
    attempts = [first.attempt()]
    for plan in _later_plans(first.plan, first.traced):
        if not attempts[-1].proved:
            attempts.append(_Run(claim, plan, ()).attempt())
    if attempts[-1].proved:
        return attempts[-1]
    undefined = attempts[-1].candidates and attempts[-1].failure.startswith(_UNDEFINED)
    return attempts[-1] if undefined else dataclasses.replace(attempts[0], candidates=attempts[-1].candidates)
