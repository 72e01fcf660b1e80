"""The independent measurements of a study. A job's name and the seed fix what it returns."""

import math
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtmk_verify.convergence_studies.experiment import RESERVED, Cell, NoAnswer, Record
from mtmk_verify.errors import InputError

MESSAGE_LENGTH = 500


def generator(seed: int, replicate: int) -> np.random.Generator:
    """Every cell gets the same stream for a replicate, so that their noise partly cancels in a slope."""
    return np.random.default_rng([seed % 2**64, replicate])


def job_name(experiment: str, cell: Cell, replicate: int) -> Record:
    return {"experiment": experiment, **cell, "replicate": replicate}


@dataclass(frozen=True)
class Job:
    experiment: str
    function: Callable[..., Any]
    cell: Cell
    replicate: int
    seed: int
    quantity: str = "error"  # the result that it must give


def perform(job: Job) -> Record:
    """The job's line in the journal. A failure is a result too, and is tried again by the next run."""
    start = time.process_time()
    try:
        result = _checked(job.function(generator(job.seed, job.replicate), **job.cell), job)
    except (NoAnswer, InputError) as error:
        result = {"certified": False, "failure": str(error)[:MESSAGE_LENGTH]}
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        message = f"{type(error).__name__} in {place.name}, line {place.lineno}: {error}"
        result = {"certified": False, "failure": message[:MESSAGE_LENGTH]}
    name = job_name(job.experiment, job.cell, job.replicate)
    return {"job": name, "result": result, "cpu_seconds": round(time.process_time() - start, 4)}


def _checked(returned: object, job: Job) -> Record:
    """A number, or a dict that holds the quantity beside other columns, as plain values."""
    table = returned if isinstance(returned, Mapping) else {job.quantity: returned}
    result = {}
    for key, value in table.items():
        value = (
            value.item() if hasattr(value, "item") and math.prod(getattr(value, "shape", ())) == 1 else value
        )
        if key in job.cell or key in set(RESERVED) - {"error", "certified"}:
            raise NoAnswer(f"The function returned the key {key!r}, which is already a column.")
        if not isinstance(value, int | float | str):
            raise NoAnswer(f"The function must return a number, and its {key} is {value!r}.")
        result[str(key)] = value
    measured = result.get(job.quantity)
    if not isinstance(measured, int | float) or not math.isfinite(measured):
        raise NoAnswer(f"The function must return a finite {job.quantity}, and it gave {measured!r}.")
    return result
