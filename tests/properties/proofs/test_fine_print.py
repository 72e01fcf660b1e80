"""Claims that are false or undefined only by the fine print of Python and NumPy. None may be proved."""

import contextlib
import dataclasses
import functools
import itertools
import math
import operator

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

import mtmk_verify as mv
from mtmk_verify.properties.proofs.attempt import prove

some = mv.strategies
n, U = some.size("n", 1, 4), st.floats(-1, 1)
CS = [1.0, 1e-20]  # their sum in floats is 1
QUIET = contextlib.suppress(BaseException)
FALSE = []


def false(**strategies):
    return lambda body: FALSE.append(mv.claim(body.__name__, **strategies)(body))


@false(x=some.arrays(n), y=some.labels(n))
def selection_eq(x, y):
    return mv.eq(np.sum(y[x > 0] == 1), 0)


@false(xs=st.lists(U, min_size=1, max_size=4))
def assume_list(xs):
    hypothesis.assume(xs)
    return mv.gt(np.abs(xs), 0)


@false(x=some.arrays(some.size("n2", 1, 4)), y=some.arrays(2))
def name_n2(x, y):
    return mv.leq(len(x), len(y))


@st.composite
def up_to(draw):
    return draw(st.integers(0, draw(st.integers(1, 4))))


@false(k=up_to())
def size_zero(k):
    return mv.geq(np.sum(np.ones(k)), 1)


@false(t=U)
def full_int(t):
    a = np.full(2, 0)
    a[0] = t
    return mv.eq(a[0], t)


@false(x=some.arrays(2))
def where_int(x):
    a = np.where(x, 1, 0)
    a[0] = 0.5
    return mv.eq(a[0], 0.5)


@false(x=some.arrays(2))
def full_bool(x):
    return mv.eq(x[np.full(2, True)], x[1])


@false(x=some.arrays(2))
def sort_bool(x):
    m = np.sort(x > 0)
    return mv.eq(np.sum(m + m), 2 * np.sum(m))


@false(A=some.arrays((n, n)))
def diag_bool(A):
    m = np.diag(A > 0)
    return mv.eq(np.sum(m + m), 2 * np.sum(m))


@false(A=some.arrays((2, 2), 0.5, 1))
def power_bool(A):
    return mv.eq(1.0 * np.linalg.matrix_power(A > 0, 2), 2)


@false(t=U)
def invert_bool(t):
    mv.assume(~(t > 0))
    return mv.leq(t, 0)


@false(x=some.arrays(n))
def iand_alias(x):
    positive = x > 0
    m = positive
    m &= x > 0.5
    return mv.eq(np.sum(positive), np.sum(x > 0))


@false(A=some.arrays((n, n)))
def einsum_view(A):
    B = np.einsum("ij->ji", A)
    A += 5
    return mv.leq(B, 1)


@false(A=some.arrays((n, n)))
def power_alias(A):
    B = np.linalg.matrix_power(A, 1)
    B += 5
    return mv.leq(A, 1)


@false(t=U)
def zero_d(t):
    a = np.array(t)
    b = a
    a += 5
    return mv.leq(b, 1)


@false(xs=st.lists(U, min_size=1, max_size=4))
def list_slice(xs):
    return mv.eq(len(xs[:] + xs[:]), len(xs))


@false(t=U)
def is_true(t):
    return mv.leq(t, 0 if (t > 0) is True else 1)


@false(t=U)
def match_type(t):
    match t:
        case float():
            return mv.leq(t, 0)
    return mv.leq(t, 1)


@false(p=some.arrays(n, 0.01, 1))
def cite_broadcast(p):
    mv.assume(np.sum(p) == 1)
    mv.cite("pinsker", p=p, q=np.ones(1))
    return mv.geq(p @ np.log(p), 0)


@false(p=st.floats(0, 1))
def cite_array_t(p):
    mv.cite("hoeffding", n=2, p=p, t=abs(np.arange(3) / 2 - p), event=np.arange(3) >= 0)
    return mv.leq(1, 2 * np.exp(-4 * p**2))


@mv.claim("lemma.empty", x=some.arrays(0))
def empty(x):
    return mv.eq(np.sum(x), 0)


@false(x=some.arrays(n))
def use_empty(x):
    mv.use(empty, x=x)
    return mv.eq(np.sum(x), 0)


@false(x=some.arrays(some.size("m", 0, 3)))
def max_empty(x):
    return mv.geq(np.max(x), x)


@false(t=U)
def global_sum(t):
    return mv.leq(t * sum(CS), 1)


@false(t=U)
def final(t):
    bound = 1
    try:
        bound = round(t) - 1
    finally:
        return mv.leq(t, bound)  # noqa: B012


@false(k=st.integers(-2, 2))
def int_power(k):
    return mv.gt(np.array([2, 3]) ** k, 0)


@st.composite
def four(draw):
    return [draw(st.floats()) for _ in range(4)]


@false(p=four())
def fresh_name(p):
    x, y = (p[0], p[3])
    return mv.geq(np.exp(x) - 1 - x, x**2 * (x - y) ** 2 / 10**9)


@false(xs=st.tuples(U, U).filter(lambda xs: [x > 0 for x in xs]))
def filter_truth(xs):
    return mv.gt(xs[0], 0)


@false(t=st.floats(1, 3))
def floor_int(t):
    a = np.array([1, 2]) * math.floor(t)
    a[0] = 0.5
    return mv.eq(a[0], 0.5)


@false(k=st.integers(1, 3))
def fstring(k):
    return mv.leq(k, 0 if f"{k}" == "1" else 3)


@false(k=st.integers(1, 2))
def int_power_of_abs(k):
    return mv.gt(np.array([2, 3]) ** -abs(k - 3), 0)


@false(t=U)
def swallowed(t):
    bound = 1
    with QUIET:
        bound = round(t) - 1
    return mv.leq(t, bound)


@false(t=U)
def global_reduce(t):
    return mv.leq(t * functools.reduce(operator.add, CS), 1)


@false(t=U)
def global_accumulate(t):
    return mv.leq(t * list(itertools.accumulate(CS))[-1], 1)


@false(A=some.psd_matrices(n))
def psd_number(A):
    return mv.psd_leq(-1, A)


@false(x=some.arrays(n))
def both_broadcast(x):
    return mv.leq(x[:, None], x + 2)


@false(t=U)
def assume_comparison(t):
    mv.assume(mv.leq(t, 0))
    return mv.leq(t, 0)


@mv.claim("lemma.counted", x=some.arrays(some.size("m", 1, 1), 0, 1), y=some.arrays(some.size("m", 1, 1)))
def counted(x, y):
    return mv.eq(np.sum(x) ** 2, sum(entry**2 for entry in x))


@false(x=some.arrays(n, 0, 1))
def use_small(x):
    mv.use(counted, x=x, y=x)
    return mv.eq(np.sum(x) ** 2, x @ x)


def is_float(x):
    return isinstance(x, float)


@false(t=U)
def global_key(t):
    return mv.leq(sorted([t, 0], key=is_float)[1], 0)


@dataclasses.dataclass
class Bound:
    value: object

    def __post_init__(self):
        self.limit = 0 if is_float(self.value) else 1


@dataclasses.dataclass
class Plain:
    value: object = 0


@dataclasses.dataclass
class Flag:
    value: object

    def __bool__(self):
        return is_float(self.value)


@false(t=U, bound=st.just(Bound(0)))
def replaced(t, bound):
    return mv.leq(t, dataclasses.replace(bound, value=t).limit)


@false(t=U)
def special_method(t):
    return mv.leq(t, 0 if Flag(t) else 1)


@pytest.mark.parametrize("claim", FALSE, ids=lambda claim: claim.id)
def test_it_is_not_proved(claim, brief):
    assert not prove(claim).proved


def test_a_size_that_skips_one_is_not_every_size():
    @mv.claim("shifted", x=some.arrays(n.map(lambda k: k + 1)))
    def shifted(x):
        return mv.geq(np.var(x, ddof=1), 0)

    found = prove(shifted)
    assert found.proved and not found.every_size


def mapped_hypothesis(t):
    list(map(mv.assume, [t > 0]))
    return mv.gt(t, 0)


def hypothesis_of_hypothesis(t):
    hypothesis.assume(t > 0)
    return mv.gt(t, 0)


def replaced_field(t):
    return mv.eq(dataclasses.replace(Plain(), value=t).value, t)


def filled_with_floats(t):
    a = np.full(2, 0.0)
    a[0] = t
    return mv.eq(np.sum(a), t)


def updated_entry(t):
    total = (t * np.ones(2))[0]
    total += 1
    return mv.geq(total, 0)


def negative_power_of_python(t):
    return mv.leq(t * 2**-1, 0.5)


@pytest.mark.parametrize(
    "body",
    [
        mapped_hypothesis,
        hypothesis_of_hypothesis,
        replaced_field,
        filled_with_floats,
        updated_entry,
        negative_power_of_python,
    ],
)
def test_a_true_neighbour_is_proved(body):
    found = prove(mv.claim("true", t=U)(body))
    assert found.proved, found.failure
