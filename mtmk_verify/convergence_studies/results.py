"""From stored measurements to verdicts, and to the jobs that remain. It runs nothing, so it can be redone."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from mtmk_verify.convergence_studies import curves, journal
from mtmk_verify.convergence_studies.curves import Curve
from mtmk_verify.convergence_studies.experiment import Experiment, Record, Sweep
from mtmk_verify.convergence_studies.exponents import LogMeans, Replicates
from mtmk_verify.convergence_studies.jobs import Job, job_name
from mtmk_verify.convergence_studies.plan import StudyPlan
from mtmk_verify.convergence_studies.rule import RateVerdict
from mtmk_verify.exits import Exit

Stored = Mapping[str, Record]  # each job's result, by the journal's key


@dataclass(frozen=True)
class Slot:
    """A measurement that a sweep wants, and its result if that is stored."""

    index: int  # of the sweep's value
    replicate: int
    key: str
    record: Record | None  # the job's name and its result


@dataclass(frozen=True)
class StudyResults:
    """What a study has measured so far.

    Attributes:
        plan: Its experiments and settings.
        seed: The seed of all its random numbers.
        records: For each experiment, a row for each measurement.
        sections: The curves, by the list of summary.json that holds them.
        missing: How many measurements are due and have not run.
    """

    plan: StudyPlan
    seed: int
    records: dict[str, list[Record]]
    sections: dict[str, list[Curve]]
    missing: int

    @property
    def curves(self) -> list[Curve]:
        """The verdict on each sweep."""
        return self.sections.get("curves", [])

    @property
    def fits(self) -> list[Record]:
        """The rows of fits.csv."""
        main = [each.name for each in self.plan.experiments if each.section == "curves"]
        return [record for name in main for record in self.records[name]]

    @property
    def uncertified(self) -> list[Record]:
        """The rows that failed, or whose solver fell short of its tolerance."""
        return [row for rows in self.records.values() for row in rows if not row.get("certified", True)]

    @property
    def exit_status(self) -> Exit:
        """1 if a bound is exceeded or a fit failed, 3 if a fit is uncertified or nothing is decided."""
        doubts = [Exit.FAILED if "failure" in row else Exit.INCONCLUSIVE for row in self.uncertified]
        return Exit.worst([*doubts, exit_status([c for part in self.sections.values() for c in part])])


def exit_status(judged: Sequence[Curve]) -> Exit:
    verdicts = {curve.verdict for curve in judged}
    if RateVerdict.EXCEEDS in verdicts:
        return Exit.FAILED
    return Exit.INCONCLUSIVE if verdicts <= {RateVerdict.INCONCLUSIVE} else Exit.OK


def _samples(sweep: Sweep, slots: Sequence[Slot]) -> list[Replicates]:
    cells: list[dict[Hashable, float]] = [{} for _ in sweep.values]
    for slot in slots:
        if slot.record and slot.record.get(sweep.quantity) is not None:
            cells[slot.index][slot.replicate] = slot.record[sweep.quantity]
    return list(cells)


def slots(experiment: Experiment, sweep: Sweep, stored: Stored) -> list[Slot]:
    """The sweep's measurements in every round that the results so far call for."""
    found = []
    for done in range(sweep.rounds):
        for index, count in enumerate(sweep.replicates):
            cell = sweep.cell(index)
            for replicate in range(done * count, (done + 1) * count):
                key = journal.key(name := job_name(experiment.name, cell, replicate))
                found.append(Slot(index, replicate, key, name | stored[key] if key in stored else None))
        if done + 1 == sweep.rounds or not all(
            slot.record and "failure" not in slot.record for slot in found
        ):
            break
        means = LogMeans.of(_samples(sweep, found), chained=True)
        if curves.exponent(sweep, means).half_width <= sweep.precision:
            break
    return sorted(found, key=lambda slot: (slot.index, slot.replicate))


def due(plan: StudyPlan, seed: int, stored: Stored) -> Iterator[tuple[str, Job]]:
    """The jobs with no result, or a failure, by key. Those that can share their data come in a row."""
    for experiment in plan.experiments:
        wanted, axes = [], list(dict.fromkeys(sweep.axis for sweep in experiment.sweeps))
        for sweep in experiment.sweeps:
            for slot in slots(experiment, sweep, stored):
                if not slot.record or "failure" in slot.record:
                    wanted.append(((axes.index(sweep.axis), slot.index, slot.replicate), sweep, slot))
        for _, sweep, slot in sorted(wanted, key=lambda each: each[0]):
            function, cell = experiment.function or experiment, sweep.cell(slot.index)
            yield slot.key, Job(experiment.name, function, cell, slot.replicate, seed, sweep.quantity)


def _obstacle(sweep: Sweep, wanted: Sequence[Slot]) -> str | None:
    fitted = set(sweep.fitted)
    records = [slot.record for slot in wanted if slot.index in fitted]
    if failed := sum("failure" in record for record in records if record):
        return f"{failed:,} of its fits failed"
    if doubtful := sum(not record.get("certified", True) for record in records if record):
        return f"{doubtful:,} of its fits are not certified"
    return None if all(records) else "some of its fits have not run yet"


def summarise(plan: StudyPlan, seed: int, stored: Stored) -> StudyResults:
    records, sections, missing = {}, dict[str, list[Curve]](), 0
    for experiment in plan.experiments:
        rows: dict[str, Record | None] = {}
        for sweep in experiment.sweeps:
            wanted = slots(experiment, sweep, stored)
            rows |= {slot.key: slot.record for slot in wanted}
            samples, obstacle = _samples(sweep, wanted), _obstacle(sweep, wanted)
            curve = curves.measure(sweep, samples, experiment.name, chained=True, obstacle=obstacle)
            sections.setdefault(experiment.section, []).append(curve)
        records[experiment.name] = [row for row in rows.values() if row]
        missing += len(rows) - len(records[experiment.name])
    return StudyResults(plan, seed, records, sections, missing)
