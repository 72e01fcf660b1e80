"""Turns a Python solver into a program that `mtmk-verify audit --command` can run: PROBLEM SOLUTION."""

import json
import sys
from pathlib import Path

import numpy as np


def main(solve):
    problem = json.loads(Path(sys.argv[1]).read_text())
    grams = [np.array(task) for task in problem["grams"]]
    labels = [np.array(y) for y in problem["labels"]]
    try:
        alpha = solve(grams, labels, problem["lambda1"], problem["lambda2"], problem["lambda3"])
    except NotImplementedError:
        sys.exit(69)
    Path(sys.argv[2]).write_text(json.dumps({"alpha": [np.asarray(task).tolist() for task in alpha]}))
