"""TeX and witnesses' values as MathML."""

from xml.etree import ElementTree

import numpy as np
import pytest

from mtmk_verify.properties import arguments, ledger
from mtmk_verify.report import values
from mtmk_verify.report.mathml import convert_to_element, typeset


def tree(markup):
    return ElementTree.fromstring(f"<p>{markup}</p>")


def text(markup):
    return "".join(tree(markup).itertext())


@pytest.mark.parametrize(
    "form",
    [
        r"\begin{aligned} %s \end{aligned}",
        r"\begin{aligned}[t] %s \end{aligned}",
        r"\begin{align} %s \label{eq:1} \end{align}",
        r"\begin{alignedat}{2} %s \end{alignedat}",
        r"\begin{equation}\begin{split} %s \end{split}\end{equation}",
        r"$$\begin{aligned} %s \end{aligned}$$",
        r"\[ %s \]",
        "%s",
    ],
)
def test_aligned_lines_become_rows(form):
    markup = typeset(form % r"a &\le b \\ &= c")
    assert text(markup) == "a≤b=c" and len(tree(markup).findall(".//mtr")) == 2


def test_wrapping_loses_no_symbol_of_any_statement():
    for claim in (entry.claim for entry in ledger.select() if entry.claim.statement):
        (row,) = convert_to_element(claim.statement, display="block")
        whole = text("".join(row.itertext()).replace("<", "&lt;"))
        assert text(typeset(claim.statement)) == whole and "\\" not in whole, claim.id


def test_tex_cannot_carry_markup():
    markup = typeset(r"\text{<script>x</script>} \href{javascript:x}{y} \style{color:red}{z}")
    assert "<script" not in markup and "href" not in markup and "color" not in markup
    assert typeset(r"\frac{<b>}{ \left( ^^") == r"<code>\frac{&lt;b&gt;}{ \left( ^^</code>"


@pytest.mark.parametrize(
    "plain, set_",
    [
        ("|f*_mt|_H² ≤ n^(−1/(1+s))", "|f*<sub>mt</sub>|<sub>H</sub>² ≤ n<sup>−1/(1+s)</sup>"),
        ("n^1.5 for I_0.", "n<sup>1.5</sup> for I<sub>0</sub>."),
        ("max_iter <b>", "max_iter &lt;b&gt;"),
    ],
)
def test_scripts(plain, set_):
    assert values.scripts(plain) == set_


def test_inputs_are_shown_in_full_and_computed_values_are_rounded():
    assert text(values.value(1 + 2**-52, exact=True)) == "1.0000000000000002"
    assert text(values.value(-2 / 3e9)) == "−6.66667×10−10"
    assert text(values.value(10**15)) == "1015" and "msup" in values.value(10**15)


def test_arrays_keep_their_shape_and_say_when_they_are_cut():
    matrix = tree(values.value(arguments.encode(np.arange(6.0).reshape(2, 3))))
    assert ["".join(row.itertext()) for row in matrix.iter("mtr")] == ["012", "345"]
    assert "⋮" in values.value(arguments.encode(np.eye(100)))
    assert "976 more" in values.value(arguments.encode(np.ones(1000)))


@pytest.mark.parametrize(
    "x", ["<b>", None, True, 1j, {1, 2}, {"<b>": [1]}, [], [[]], np.zeros((2, 1, 2)), np.array(1.0), -np.inf]
)
def test_any_value_is_shown_as_text(x):
    markup = values.value(arguments.encode(x), exact=True)
    assert text(markup) and "<b>" not in markup
