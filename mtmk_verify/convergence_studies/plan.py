"""A study's plan: its experiments, from a preset, a TOML file, a Python file or a stored folder."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from mtmk_verify import files
from mtmk_verify.convergence_studies import user_files
from mtmk_verify.convergence_studies.builtin import experiments as builtin
from mtmk_verify.convergence_studies.builtin.settings import StudySettings
from mtmk_verify.convergence_studies.experiment import Experiment, Record, Sweep, require_few_enough
from mtmk_verify.convergence_studies.functions import function_hash
from mtmk_verify.convergence_studies.sources import Sources
from mtmk_verify.errors import InputError, unknown

FORMAT_VERSION = 2
PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.toml"))}
Source = str | Path | Experiment | list[Experiment] | tuple[Experiment, ...]


@dataclass(frozen=True)
class StudyPlan:
    title: str
    experiments: Sequence[Experiment]
    settings: StudySettings | None = None  # of a TOML study, from which its experiments are made
    sources: Sources | None = None  # of the user's code
    functions: list[str] = field(default_factory=list)  # a hash of each function that was given as an object

    def stored_form(self) -> Record:
        """All that fixes the results, apart from the seed and the user's files."""
        if self.settings:
            return self.settings.model_dump()
        declared = [
            {
                "name": each.name,
                "description": each.description,
                "sweeps": [s.model_dump() for s in each.sweeps],
            }
            for each in self.experiments
        ]
        return {"title": self.title, "experiments": declared, "functions": self.functions}


class _StoredExperiment(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: str
    description: str
    sweeps: list[Sweep]


class _StoredPlan(BaseModel):
    model_config = ConfigDict(extra="forbid")
    title: str
    experiments: list[_StoredExperiment]
    functions: list[str]


def split_name(source: str | Path) -> tuple[Path, str | None]:
    """The file of a preset, of "FILE" or of "FILE.py:NAME", and that name."""
    file, marked, name = str(source).partition(".py:")
    return (Path(file + ".py"), name) if marked else (PRESETS.get(file, Path(file)), None)


def load(source: Source) -> StudyPlan:
    """The plan of a study that is about to run. This imports the user's file, if there is one."""
    if not isinstance(source, str | Path):
        return _from_objects(source if isinstance(source, list | tuple) else [source])
    path, name = split_name(source)
    if path.suffix.lower() == ".py":
        experiments, sources = user_files.load(path, name)
        return _checked(StudyPlan(_title(experiments), experiments, sources=sources))
    if path.suffix.lower() == ".toml":
        settings = files.validate(StudySettings, files.read(path, max_bytes=10**6), source)
        solver, solver_sources = builtin.users_solver(settings, path.parent)
        return StudyPlan(settings.title, builtin.experiments(settings, solver), settings, solver_sources)
    if path.exists():
        raise InputError(f"{path} is not a study: the name of a study's file ends in .toml or .py.")
    raise unknown("preset", str(source), PRESETS)


def restore(form: Record, source: object) -> StudyPlan:
    """The plan of a stored study, from its `stored_form`. It has none of the user's code."""
    if "experiments" not in form:
        settings = files.validate(StudySettings, form, source)
        return StudyPlan(settings.title, builtin.experiments(settings), settings)
    stored = files.validate(_StoredPlan, form, source)
    experiments = [Experiment(each.name, each.sweeps, None, each.description) for each in stored.experiments]
    return _checked(StudyPlan(stored.title, experiments, functions=stored.functions))


def _title(experiments: Sequence[Experiment]) -> str:
    return "Rate study: " + ", ".join(each.name for each in experiments)


def _checked(plan: StudyPlan) -> StudyPlan:
    sweeps = [sweep for each in plan.experiments for sweep in each.sweeps]
    require_few_enough(sum(sum(sweep.replicates) * sweep.rounds for sweep in sweeps))
    for sweep in sweeps:
        sweep.check()
    return plan


def _from_objects(given: Sequence[Experiment]) -> StudyPlan:
    if not given or not all(isinstance(each, Experiment) for each in given):
        raise InputError("A study is a preset, a TOML or Python file, or what @mv.experiment(...) makes.")
    experiments = list({id(found): found for each in given for found in each.stack}.values())
    if len({each.name for each in experiments}) < len(experiments):
        raise InputError("Two experiments have the same name.")
    functions = [each.function for each in experiments if each.function]
    paths = [Path(f.__code__.co_filename) for f in functions if inspect.isfunction(f)]
    paths = [path for path in paths if path.is_file()]  # one that was typed at a prompt has no file
    sources = Sources.of(paths[0].parent, paths) if paths else None
    hashes = [function_hash(function) for function in functions]
    return _checked(StudyPlan(_title(experiments), experiments, None, sources, hashes))
