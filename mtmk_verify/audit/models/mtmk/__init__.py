"""MTMK logistic regression, judged by the dual certificate of `solver`."""

from dataclasses import replace

from mtmk_verify.audit.interface import Model
from mtmk_verify.audit.models.mtmk.descent import stopped_early
from mtmk_verify.audit.models.mtmk.explanations import explain
from mtmk_verify.audit.models.mtmk.instance import MTMKInstance
from mtmk_verify.audit.problems import tasks

_SUPPLY = tasks.supply()

mtmk = Model(
    name="mtmk",
    objective="Σ_t mean_i log(1 + exp(−y_ti Σ_m f_mti)) + Σ_m (λ1 |f_m|_n + λ2 |f_m|_H + λ3 |f_m|_H²), "
    "with f_mt = K_mt α_mt and no intercept.",
    arguments=("grams", "labels", *tasks.LAMBDAS),
    supply=replace(_SUPPLY, defaults={**_SUPPLY.defaults, "clip": False}),
    pose=lambda values: MTMKInstance(**values),
    explain=explain,
    observe=stopped_early,
)
