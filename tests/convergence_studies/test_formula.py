import pytest

from mtmk_verify.convergence_studies import formula
from mtmk_verify.errors import InputError
from mtmk_verify.report.study_text import tex


def test_formulas_are_arithmetic():
    assert formula.evaluate(" -n^2 + 2 * max(T, M) ** 3 / sqrt(4)", {"n": 3, "T": 4, "M": 2}) == 55
    assert formula.evaluate("lambda · n^{−1/2} × log2(8)", {"lambda": 2, "n": 4}) == 3


@pytest.mark.parametrize(
    "text",
    [
        "print(1)",
        "n.real",
        "(lambda: 1)()",
        "'n'",
        "9^9^9^9",
        "(-n)^0.5",
        "1/0",
        "-n",
        "2 n",
        "log()",
        "1j",
        "m",
        "n+" * 999,
    ],
)
def test_other_formulas_are_refused(text):
    with pytest.raises(InputError):
        formula.evaluate(text, {"n": 8})


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("p * (1/n + 1e-6)", ["p * (1 / n)", "p * 1e-06"]),
        ("sqrt(p/n + n^-2)", ["sqrt(p / n)", "sqrt(n^(-2))"]),
        ("max(1/n, n^-p)", ["1 / n", "n^(-p)"]),
        ("(p + log(p)) / n", []),
        ("(n + 1)^(-1/2)", []),
        ("1 / (n + 1)", []),
    ],
)
def test_terms(text, terms):
    assert formula.terms(text, "n", {"n": 8, "p": 2}) == terms


def test_tex_keeps_the_brackets_that_matter():
    assert tex("n^(-1/(1+s))") == r"{n}^{-1/\left(1 + s\right)}"
    assert tex("(a*b)^2 - (c - sigma)") == r"{\left(a\, b\right)}^{2} - \left(c - \sigma\right)"
