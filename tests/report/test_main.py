"""The main job from end to end, and its pages in real browsers."""

import json
import subprocess
import sys

from mtmk_verify.properties.papers import PAPERS
from mtmk_verify.report import main


def test_the_report_is_computed_and_reads_well_offline(tmp_path, browsers):
    out = tmp_path / "report"
    command = [sys.executable, "-m", "mtmk_verify", "report", "--out", out]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "the gravest first: 1. Theorem E.5" in " ".join(run.stdout.split())
    claims = json.loads((out / "claims.json").read_text())["claims"]
    for name in "certificates.json", "audits.json", "applicability.json", "study/summary.json":
        assert json.loads((out / name).read_text())["format_version"] >= 1

    for browser in browsers:
        assert browser.faults(out / "index.html", 390) == {}
        assert browser.evaluate("document.querySelectorAll('details.claim').length") == len(claims)
        follow_the_first_screen(browser, out)


def follow_the_first_screen(browser, out):
    browser.visit(out / "index.html", 1280)
    opening = browser.evaluate("document.querySelector('header').innerText")
    assert all(question in opening for question in (main.LEMMAS, main.SOLVER, main.RATE))
    assert all(paper.title in opening and paper.survival in opening for paper in PAPERS.values())
    browser.click("header a[href='#claim-mtmk.E5.l1']")
    assert "left side" in browser.evaluate("document.querySelector(':target').innerText")
    browser.click("a[href='./study/index.html']")
    assert browser.evaluate("document.querySelector('nav a').href") == (out / "index.html").as_uri()
    assert browser.faults(out / "study/index.html", 390) == {}
