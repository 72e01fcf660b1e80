"""Run a claim's own source on another kind of number.

Passing such numbers as arguments is not enough: `1 / 3`, `1 / len(x)` and `np.sqrt(2)` would still be floats.
So the claim, and all Python code that it calls, is compiled again to call the methods of an `Interpreter`.
Confirmation and proof each have a subclass. One instance serves one run.
"""

import contextlib
import dataclasses
import functools
import operator
import sys
from collections.abc import Callable
from types import CellType, FunctionType, MethodType
from typing import Any, TypeVar

from mtmk_verify.properties import recompile

# Code of these packages is never recompiled, wherever they are installed. A call to it is a `routine`.
LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy", "sklearn", "pandas", "sympy", "mpmath", "flint"}
LIBRARIES |= {"hypothesis", "cvxpy", "torch", "jax", "numba", "z3", "threadpoolctl", "joblib", "psutil"}
Function = TypeVar("Function", bound=Callable[..., Any])


class Unsupported(BaseException):
    """The run cannot go on. Not an `Exception`, so that no claim catches it by accident."""


def primitive(function: Function) -> Function:
    """Mark a function of the engine that interpreters handle as a `routine`, and do not look into."""
    function.is_primitive = True  # type: ignore[attr-defined]
    return function


def is_interpreted(function: Any) -> bool:
    """Whether `function` is Python code that an interpreter runs with hooks."""
    return (
        isinstance(function, FunctionType)
        and not hasattr(function, "is_primitive")
        and str(function.__globals__.get("__name__")).partition(".")[0] not in LIBRARIES
    )


class Callback(functools.partial[Any]):
    """`Callback(interpreter.call, function)` is what a library is given in place of `function`."""


class Scope(dict[str, Any]):
    """A module's globals in one run. Each passes through `outer` when first read; writes stay here."""

    def __init__(self, interpreter: "Interpreter", module: dict[str, Any]) -> None:
        super().__init__({name: module[name] for name in ("__builtins__", "__name__") if name in module})
        self[recompile.HOOKS], self.module = interpreter, module

    def __missing__(self, name: str) -> Any:
        self[name] = self[recompile.HOOKS].outer(self.module[name], name, self.module)
        return self[name]


@dataclasses.dataclass
class _Subscripted:
    interpreter: "Interpreter"
    owner: Any

    def __getitem__(self, index: Any) -> Any:
        return self.interpreter.item(self.owner, index)

    def __setitem__(self, index: Any, x: Any) -> None:
        self.interpreter.store(self.owner, index, x)

    def __delitem__(self, index: Any) -> None:
        del self.owner[index]


class Interpreter:
    """As it stands, this computes what Python would. Start a run with `call`."""

    def __init__(self) -> None:
        self._scopes: dict[int, Scope] = {}
        self._cells: dict[int, tuple[CellType, CellType]] = {}
        self._twins: dict[Any, Callable[..., Any]] = {}

    # What a subclass overrides.

    def literal(self, x: float | complex) -> Any:
        """A float or an imaginary number written in the source."""
        return x

    def value(self, x: Any) -> Any:
        """An attribute or item that was read. A float here was made where no hook saw it."""
        return x

    def outer(self, x: Any, name: str = "", module: dict[str, Any] | None = None) -> Any:
        """Made before the run: the global `name` of `module`, a variable of a closure, or a default."""
        return self.value(x)

    def attribute(self, owner: Any, name: str) -> Any:
        getter = getattr(type(owner), name, None)
        if isinstance(getter, property | functools.cached_property):
            function = getter.fget if isinstance(getter, property) else getter.func
            if is_interpreted(function):
                return self.call(function, owner)
        return self.value(getattr(owner, name))

    def item(self, owner: Any, index: Any) -> Any:
        if is_interpreted(method := getattr(type(owner), "__getitem__", None)):
            return self.call(method, owner, index)
        return self.value(owner[index])

    def store(self, owner: Any, index: Any, x: Any) -> None:
        owner[index] = x

    def operate(self, name: str, *operands: Any) -> Any:
        """An operator or a comparison, by its name in the module `operator`: add, iadd, neg, le, ..."""
        return getattr(operator, name)(*operands)

    def routine(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A call to a library, to a built-in or to a primitive."""
        return function(*args, **kwargs)

    def caught(self) -> None:
        """An `except` clause begins. It must not hide that the interpreter had to stop."""
        if isinstance(error := sys.exception(), Unsupported):
            raise error

    def guarded(self) -> None:
        """The next statement has `with` or `finally`, which may swallow an exception."""

    def identified(self, x: Any) -> Any:
        """An operand of `is`, unless the other is None."""
        return x

    def equated(self, x: Any) -> Any:
        """A set, or an operand of `in` or of a chain with ==. Python will compare it with no hook."""
        return x

    def tested(self, x: Any) -> Any:
        """What Python is about to take as true or false."""
        return x

    def matched(self, x: Any) -> Any:
        """The subject of `match`."""
        return x

    # The rest is the same for all.

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(function, Callback):
            return function(*args, **kwargs)
        if isinstance(function, functools.partial):
            keywords = {name: self.outer(x) for name, x in function.keywords.items()} | kwargs
            return self.call(function.func, *map(self.outer, function.args), *args, **keywords)
        if is_interpreted(function) or (
            isinstance(function, functools._lru_cache_wrapper) and is_interpreted(function.__wrapped__)
        ):
            return self._twin(function)(*args, **kwargs)
        if isinstance(function, MethodType) and is_interpreted(function.__func__):
            return self.call(function.__func__, function.__self__, *args, **kwargs)
        if is_interpreted(method := type(function).__call__):
            return self.call(method, function, *args, **kwargs)
        if isinstance(function, type) and is_interpreted(function.__init__):  # type: ignore[misc]
            return self._construct(function, args, kwargs)
        return self.routine(function, args, kwargs)

    def overloaded(self, name: str, *operands: Any) -> Any:
        """The operator as a class of the claim's author defines it, or else NotImplemented."""
        plain = name[1:] if name.startswith("i") and name != "invert" else name
        for method, order in (name, operands), (plain, operands), (f"r{plain}", operands[::-1]):
            function = getattr(type(order[0]), f"__{method}__", None)
            if is_interpreted(function) and recompile.recompiled(function):  # type: ignore[arg-type]
                return self.call(function, *order)
        return NotImplemented

    def scope(self, module: dict[str, Any]) -> Scope:
        if id(module) not in self._scopes:
            self._scopes[id(module)] = Scope(self, module)
        return self._scopes[id(module)]

    def subscripted(self, owner: Any) -> _Subscripted:
        return _Subscripted(self, owner)

    def update_item(self, owner: _Subscripted, index: Any, name: str, x: Any) -> None:
        owner[index] = self.operate(name, owner[index], x)

    def update_attribute(self, owner: Any, field: str, name: str, x: Any) -> None:
        setattr(owner, field, self.operate(name, self.attribute(owner, field), x))

    def _construct(self, kind: type, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if issubclass(kind, BaseException):
            return kind(*args, **kwargs)
        made: Any = object.__new__(kind)
        if not dataclasses.is_dataclass(kind) or recompile.recompiled(kind.__init__):  # type: ignore[arg-type]
            self.call(kind.__init__, made, *args, **kwargs)  # type: ignore[misc]
        elif after := getattr(kind, "__post_init__", None):  # the generated __init__ finds this one first
            vars(made)["__post_init__"] = functools.partial(self.call, after, made)
            made.__init__(*args, **kwargs)
            del vars(made)["__post_init__"]
        else:
            made.__init__(*args, **kwargs)
        return made

    def _twin(self, function: Any) -> Callable[..., Any]:
        if isinstance(function, FunctionType) and isinstance(function.__globals__, Scope):
            return function  # it was defined during a run, so it has hooks
        if function not in self._twins:
            if isinstance(function, FunctionType):
                self._twins[function] = self._with_hooks(function)
            else:  # a cached function gets a cache of its own
                inner = functools.partial(self.call, function.__wrapped__)
                self._twins[function] = functools.lru_cache(None, typed=True)(inner)
        return self._twins[function]

    def _with_hooks(self, function: FunctionType) -> FunctionType:
        if (code := recompile.recompiled(function)) is None:
            raise Unsupported(f"the source of {function.__name__} is not available")
        cells = tuple(map(self._cell, function.__closure__ or ()))
        defaults = tuple(map(self.outer, function.__defaults__ or ()))
        twin = FunctionType(code, self.scope(function.__globals__), function.__name__, defaults, cells)
        twin.__kwdefaults__ = {name: self.outer(x) for name, x in (function.__kwdefaults__ or {}).items()}
        return twin

    def _cell(self, cell: CellType) -> CellType:
        if id(cell) not in self._cells:
            self._cells[id(cell)] = cell, (copy := CellType())
            with contextlib.suppress(ValueError):  # it is empty
                copy.cell_contents = self.outer(cell.cell_contents)
        return self._cells[id(cell)][1]
