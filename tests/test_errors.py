import subprocess
import sys

import numpy as np
import pytest

from mtmk_verify import errors

LINUX = pytest.mark.skipif(sys.platform != "linux", reason="the limits are Linux's")
LIMITED = """
import resource, numpy as np, psutil, mtmk_verify as mv
X = np.random.default_rng(0).normal(size=(4000, 30))
small = lambda: mv.solve(mv.Problem.from_data([X[:99]], [X[:99, 0] > 0], pool), mv.Penalty(lambda2=0.1))
pool = [mv.kernels.Gaussian(1.0)]
small()
room = psutil.Process().memory_info().vms + 300_000_000
resource.setrlimit(resource.RLIMIT_AS, (room, room))
for kernels in pool, [lambda A, B: np.ones((len(A), len(B), 10**5))[..., 0]]:
    try:
        rows = X if kernels is pool else X[:99]
        mv.Problem.from_data([rows], [rows[:, 0] > 0], kernels)
    except mv.InputError as error:
        print(error)
print(small().converged)
"""


@LINUX
def test_a_limit_on_the_process_gives_the_refusal_whether_foreseen_or_not():
    foreseen, unforeseen, after = subprocess.check_output(
        [sys.executable, "-c", LIMITED], text=True
    ).splitlines()
    assert "0.64 GB" in foreseen and "ulimit -v" in foreseen
    assert "more memory than this process can get" in unforeseen
    assert after == "True"


@pytest.mark.parametrize(
    ("line", "folder", "file", "none"),
    [
        ("0::/a/b", ".", "memory.max", "max"),
        ("4:memory:/a/b", "memory", "memory.limit_in_bytes", 2**63 - 4096),
    ],
)
def test_the_limit_of_a_container_is_found_above_its_own_group(tmp_path, line, folder, file, none):
    groups = tmp_path / "sys/fs/cgroup" / folder
    files = {
        tmp_path / "proc/self/cgroup": f"1:cpu:/\n{line}",
        groups / "a/b" / file: none,
        groups / "a" / file: 5000,
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    assert min(errors.cgroup_limits(tmp_path)) == 5000
    assert errors.cgroup_limits(tmp_path / "elsewhere") == []


@LINUX
def test_a_job_beyond_its_container_is_refused(monkeypatch):
    monkeypatch.setattr(errors, "cgroup_limits", lambda: [10**9])
    with pytest.raises(errors.InputError, match=r"The job would need 1\.00 GB.*container.*Shrink it"):
        errors.require_memory(1e9, "The job", "Shrink it.")


def test_an_unknown_name_gets_a_close_one_and_a_short_list():
    assert "Did you mean 'bcgd'?" in str(errors.unknown("method", "bcd", ["newton", "bcgd"]))
    far = str(errors.unknown("method", "xyz", ["newton", "bcgd"]))
    assert far == "Unknown method 'xyz'. The choices are 'newton', 'bcgd'."
    assert str(errors.unknown("task", "xyz", map(str, np.arange(13)))) == "Unknown task 'xyz'."
