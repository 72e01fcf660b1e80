"""A user's own page, used in real browsers."""

from io import BytesIO

import numpy as np
import pytest
from markupsafe import Markup
from pypdf import PdfReader

from mtmk_verify.properties import arguments, ledger
from mtmk_verify.properties.verdicts import Result
from mtmk_verify.properties.witnesses import Witness
from mtmk_verify.report import claims, page, plots

IDS = ["Lemma", "lemma", "引理 1", "a/b?c#d%20e", "'\"><img src=x>", "x" * 300]
HOSTILE = "<script>document.title = 'run'</script> [bold] $x$ my_name"
ALIGNED = r"\begin{aligned} \|x\|^2 &\le \sum_i x_i^2 \\ &= \operatorname{tr} A \end{aligned}"


def refuted(id):
    witness = Witness(
        claim=id,
        inputs={"A": arguments.encode(np.eye(3) / 3), "word": HOSTILE},
        values={HOSTILE: 0.5},
        **{"lhs": 2, "relation": "≤", "rhs": 1, "exact_lhs": "2", "exact_rhs": "1"},
    )
    prose = dict.fromkeys(["title", "hypotheses", "note", "repair", "reason"], HOSTILE)
    return Result(id=id, verdict="refuted", expected="refuted", statement=ALIGNED, witness=witness, **prose)


@pytest.fixture
def path(tmp_path):
    longest = sorted((entry.claim.statement for entry in ledger.select()), key=len)[-25:]
    results = [Result(id="main", verdict="holds", reason="", source="Theorem G.4", rests_on=IDS)]
    results += [*map(refuted, IDS)]
    results += [Result(id=f"f{i}", verdict="holds", reason="", statement=x) for i, x in enumerate(longest)]
    figure, axes = plots.panels(1, 3)
    for ax in axes:
        ax.plot([1, 2], label=plots.literal(HOSTILE))
    table = Markup("<table><thead><tr>{}</tr></thead><tr>{}</tr></table>").format(
        Markup("<th>Heading</th>") * 8, Markup("<td>0.12345678</td>") * 8
    )
    wide = page.Section("Wide things", [HOSTILE], table + plots.publish(figure, HOSTILE), HOSTILE)
    claims.save(results, tmp_path / "out", 0)
    page.write(tmp_path / "out/index.html", HOSTILE, [claims.section(results), wide], 0)
    return tmp_path / "out/index.html"


def test_the_page_works_in_each_browser(path, browsers):
    for browser in browsers:
        assert browser.faults(path, 390) == {}
        phone = browser.evaluate("[document.images[0].naturalWidth, document.images[0].naturalHeight]")
        assert phone[1] > 2 * phone[0]
        assert browser.faults(path, 1200) == {}
        assert browser.evaluate("[document.title, document.images.length]") == [HOSTILE, 1]
        assert browser.evaluate("document.querySelectorAll('.stacked').length") == 0
        filter_and_links(browser, path)
        print_it(browser, path)


def shown(browser, which=""):
    rows = f"[...document.querySelectorAll('details.claim{which}')]"
    return browser.evaluate(f"{rows}.filter((row) => row.checkVisibility()).map((row) => row.dataset.id)")


def filter_and_links(browser, path):
    def choose(field, value):
        element = f"Object.assign(document.forms[0].{field}, {{value: '{value}'}})"
        browser.evaluate(f"{element}.dispatchEvent(new Event('input', {{bubbles: true}}))")

    browser.visit(path, 1200, "#" + claims.Linker.anchor(IDS[2]))
    assert shown(browser, "[open]") == [IDS[2]]
    choose("kind", "refuted")
    assert shown(browser) == IDS
    choose("kind", "")
    choose("words", "theorem g4")
    assert shown(browser) == ["main"]
    browser.click("#claim-main > summary")
    for place, id in enumerate(IDS, 1):  # the first link leads to a claim that the filter hides
        browser.evaluate("document.querySelector('#claim-main').scrollIntoView()")
        browser.click(f"#claim-main .relatives li:nth-child({place}) a")
        assert shown(browser, "[open]:target") == [id]


def print_it(browser, path):
    browser.visit(path, 1200)
    printed = "".join(sheet.extract_text() for sheet in PdfReader(BytesIO(browser.pdf())).pages)
    assert "".join(printed.split()).count("Hypotheses") == len(IDS)
    assert shown(browser, "[open]") == []


def test_the_dark_theme_is_for_screens(path, browsers):
    chromium = next(browsers)
    chromium.visit(path, 1200)
    brightness = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    for media, dark in ("screen", True), ("print", False):
        chromium.page.emulate_media(media=media, color_scheme="dark")
        assert (chromium.evaluate(brightness) < 128) == dark
