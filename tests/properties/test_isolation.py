"""A claim that hangs, crashes or exits costs only its own verdict."""

import psutil

from mtmk_verify.properties import isolation, ledger

CLAIMS = """
import ctypes, faulthandler, os, time
from hypothesis import strategies as st
import mtmk_verify as mv

for id, fault in {
    "hangs": lambda: time.sleep(1000),
    "crashes": lambda: [faulthandler.disable(), ctypes.string_at(0)],
    "exits": lambda: os._exit(0),
    "false": lambda: None,
}.items():
    mv.claim(id, n=st.integers(1, 2))(lambda n, fault=fault: fault() or mv.leq(n, 1))
"""


def test_the_other_verdicts_are_kept(tmp_path):
    (file := tmp_path / "faulty.py").write_text(CLAIMS)
    before = set(psutil.Process().children())
    hangs, crashes, exits, false = isolation.check_all(ledger.select([str(file)]), timeout=3)
    assert {hangs.verdict, crashes.verdict, exits.verdict} == {"inconclusive"}
    assert "within 3 s" in hangs.reason and "signal 11" in crashes.reason and "status 0" in exits.reason
    assert false.verdict == "refuted"
    assert set(psutil.Process().children()) <= before
