"""Z3 in a process of its own, since it can crash, or overrun its resource limit, when it is interrupted.

Run as a script, this answers one line of JSON with another until its input ends.
"""

import contextlib
import faulthandler
import functools
import json
import os
import signal
import subprocess
import sys
import threading
from typing import Any

# Z3 does not count all of its work on algebraic numbers. These stop a call that has run away, and no other.
RUNAWAY_SECONDS, SECONDS_PER_UNIT = 0.7, 5e-6  # of CPU time, so that a busy machine changes nothing
UNKNOWN = {"outcome": "unknown"}


@functools.cache
def _process(owner: tuple[int, int]) -> subprocess.Popen[str]:
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
    )


def ask(script: str, method: str, limit: int) -> dict[str, Any]:
    """The `outcome` of an SMT-LIB script (sat with a `model`, unsat or unknown), and its `work`."""
    process = _process((os.getpid(), threading.get_ident()))
    assert process.stdin and process.stdout
    line = ""
    try:
        with contextlib.suppress(OSError):
            print(json.dumps([script, method, limit]), file=process.stdin, flush=True)
            line = process.stdout.readline()
    finally:
        if not line:  # it crashed, or we were interrupted and its answer must not be taken for the next
            process.kill()
            process.communicate()
            _process.cache_clear()
    return json.loads(line) if line else UNKNOWN


def _end_after(seconds: float) -> None:
    """Have this process ended after that time, or at 0 no longer."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(3 * seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def _answer(script: str, method: str, limit: int) -> dict[str, Any]:
    import z3

    seconds, context = RUNAWAY_SECONDS + SECONDS_PER_UNIT * limit, z3.Context()
    _end_after(seconds)
    if method in ("nlsat", "shuffled"):
        tactic = z3.Tactic("qfnra-nlsat", context)
        solver = (tactic if method == "nlsat" else z3.With(tactic, shuffle_vars=True, seed=1)).solver()
    else:
        solver = z3.SolverFor("QF_NRA", context) if method == "default" else z3.SimpleSolver(context)
    solver.set(rlimit=limit)
    solver.from_string(script)
    answer = {"outcome": str(solver.check()), "work": solver.statistics().get_key_value("rlimit count")}
    if answer["outcome"] == "sat":
        model = solver.model()
        values = {name.name(): model[name] for name in model if not name.arity()}
        values = {name: x.approx(30) if z3.is_algebraic_value(x) else x for name, x in values.items()}
        answer["model"] = {name: x.as_string() for name, x in values.items() if z3.is_rational_value(x)}
    _end_after(0)
    return answer


if __name__ == "__main__":
    for request in sys.stdin:
        print(json.dumps(_answer(*json.loads(request))), flush=True)
