"""Any convex problem as a model: `@mv.model` marks a function that builds it in CVXPY."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from hypothesis.strategies import SearchStrategy

from mtmk_verify.audit.cvx.instance import Builder, ConvexInstance
from mtmk_verify.audit.interface import (
    Model,
)
from mtmk_verify.audit.problems import drawn
from mtmk_verify.audit.problems.families import Supply
from mtmk_verify.errors import InputError

RESERVED = "model", "format_version", "defined_in"


def model(
    name: str, problems: Supply | None = None, /, **strategies: SearchStrategy[Any]
) -> Callable[[Builder], Model]:
    """Mark a function that returns a convex `cvxpy.Problem` as a model that solvers can be audited against.

    A solver takes the same arguments. It returns a dictionary with a value for each variable, by the
    variable's name, or the bare value if there is one variable. The function's docstring states the objective
    in the audit's results.

    Args:
        name: The model's name in problem files and results.
        problems: In place of strategies, a ready-made supply of problems, as the shipped models use.
        **strategies: A Hypothesis strategy for each argument of the function.
    """
    if not isinstance(name, str) or not name.strip():
        raise InputError('A model starts with its name, as in @mv.model("lasso", X=..., y=..., alpha=...).')

    def decorate(function: Builder) -> Model:
        parameters = inspect.signature(function).parameters
        arguments = tuple(key for key in parameters if problems or key in strategies)
        if stray := next(
            (key for key, each in strategies.items() if not isinstance(each, SearchStrategy)), None
        ):
            raise InputError(f"Model {name}: {stray} needs a strategy; for one value write st.just(value).")
        try:
            inspect.signature(function).bind(**dict.fromkeys([*arguments, *strategies]))
        except TypeError as error:
            raise InputError(f"Model {name}: its strategies do not match its arguments: {error}.") from error
        if not arguments or set(arguments) != set(strategies or arguments) or set(arguments) & set(RESERVED):
            raise InputError(
                f"Model {name} needs named arguments, none of them called {' or '.join(RESERVED)}."
            )
        supply = problems or drawn.supply(name, {key: strategies[key] for key in arguments})
        file = Path(function.__code__.co_filename).resolve()
        described = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
        return Model(
            name=name,
            objective=described or f"the CVXPY problem of {function.__name__} in {file.name}.",
            arguments=arguments,
            supply=supply,
            pose=partial(ConvexInstance, name, function, supply),
            function=function,
            origin=None
            if file.parent == Path(__file__).resolve().parent / "models"
            else f"{file}:{function.__name__}",
        )

    return decorate
