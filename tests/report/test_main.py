"""The main job from end to end, and its page in a real browser."""

import json
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


def test_the_report_is_computed_and_reads_well_offline(tmp_path):
    out = tmp_path / "report"
    command = [sys.executable, "-m", "mtmk_verify", "report", "--out", out]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "the gravest first: 1. Theorem E.5" in " ".join(run.stdout.split())
    claims = json.loads((out / "claims.json").read_text())["claims"]
    for name in "certificates.json", "audits.json", "applicability.json", "study/summary.json":
        assert json.loads((out / name).read_text())["format_version"] == 1

    if not CHROMIUM:
        pytest.skip("The report is right, but looking at it needs Chromium.")
    alone = shutil.copy(out / "index.html", tmp_path / "alone.html")  # away from its data
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        for width in 1280, 375:
            look(browser.new_page(viewport={"width": width, "height": 800}, offline=True), alone, claims)


def look(page, path, claims):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.as_uri())
    assert page.locator("h2").first.inner_text() == "Findings"
    assert "Seed 0" in page.locator("footer").inner_text()
    assert page.locator("details.claim").count() == len(claims)

    lemma = page.locator("[id='claim-mtmk.A1']")
    assert not lemma.is_visible()
    page.locator("svg a[href='#claim-mtmk.A1']").click()
    lemma.wait_for()
    assert "left side" in lemma.inner_text()
    assert lemma.locator("math").first.bounding_box()["width"] > 20

    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert not [text for text in page.locator("math").all_text_contents() if "\\" in text]
    pictures = page.evaluate("[...document.images].map(image => [image.naturalWidth, image.alt])")
    assert len(pictures) >= 6 and all(width and alt for width, alt in pictures)
    targets = "[...document.querySelectorAll('a')].map(a => decodeURIComponent(a.getAttribute('href')))"
    assert not page.evaluate(f"{targets}.filter(href => !document.getElementById(href.slice(1)))")
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert not complaints
