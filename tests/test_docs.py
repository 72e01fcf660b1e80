"""The manual's Python examples run, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLES = {
    name: blocks
    for name, path in PAGES.items()
    if (blocks := re.findall(r"^```python\n(.*?)^```", path.read_text(encoding="utf-8"), re.S | re.M))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_run(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    code = "\n".join(EXAMPLES[name])
    if name == "tutorial.md":  # its last block tests the file that the others make
        Path("lemma.py").write_text("\n".join(EXAMPLES[name][:-1]), encoding="utf-8")
        code = EXAMPLES[name][-1]
    Path("example.py").write_text(code, encoding="utf-8")
    runpy.run_path("example.py")
    printed = capsys.readouterr().out.splitlines()
    assert set(re.findall(r"^print\(.*\)  # (.*)$", code, re.M)) <= set(printed)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    links = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", PAGES[name].read_text(encoding="utf-8"))
    assert [link for link in links if not (PAGES[name].parent / link).exists()] == []


API = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
PUBLIC = dict(API["public"]())


def test_the_api_reference_is_current():
    assert API["page"]() == PAGES["api.md"].read_text(encoding="utf-8"), "run docs/make_api.py"


@pytest.mark.parametrize("name", PUBLIC)
def test_each_argument_is_explained(name):
    thing = PUBLIC[name]
    text = " ".join(part.__doc__ or "" for part in getattr(thing, "__mro__", [thing]))
    assert [each.name for each in API["parameters"](thing) if not re.search(rf"\b{each.name}\b", text)] == []
