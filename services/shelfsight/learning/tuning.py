"""Fits plain realgram's parameters to a store's labels, with Optuna."""

from collections.abc import Callable
from dataclasses import dataclass

import optuna

from shelfsight.core.errors import InputError
from shelfsight.core.settings.recognition import RealgramSettings
from shelfsight.learning.judging import Judged, accuracy, judge
from shelfsight.learning.rehearsal import TRACKING, rehearse
from shelfsight.learning.series import Tape

LEAST_LABELS = 100


@dataclass(frozen=True)
class Tuned:
    """Both accuracies are on the labels that the search was fitted to, so the second is a little too high."""

    settings: RealgramSettings
    labels: int
    before: float
    after: float


def tune(tape: Tape, present: RealgramSettings, trials: int, on_trial: Callable[[], None] = lambda: None) -> Tuned:
    """The present settings stand unless a trial does better."""
    first = _judged(tape, present)
    if (labels := sum(len(one.truth[1]) for one in first)) < LEAST_LABELS:
        cause = f"{labels} are on a camera that was labelled before; realgram needs {LEAST_LABELS} such to be tuned"
        raise InputError("too few labels", cause)

    def objective(trial: optuna.Trial) -> float:
        settings = RealgramSettings(
            trust=trial.suggest_float("trust", 0, 0.2, step=0.005),
            half_life_days=trial.suggest_int("half_life_days", 1, 30, log=True),
            overlap_strength=trial.suggest_float("overlap_strength", 0, 1, step=0.05),
        )
        return accuracy(_judged(tape, settings), TRACKING)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, trials, callbacks=[lambda *_: on_trial()])
    if study.best_value <= (before := accuracy(first, TRACKING)):
        return Tuned(present, labels, before, before)
    best = RealgramSettings(**{name: round(value, 3) for name, value in study.best_params.items()})
    return Tuned(best, labels, before, study.best_value)


def _judged(tape: Tape, settings: RealgramSettings) -> list[Judged]:
    return [one for one in judge(tape, rehearse(tape, settings, lambda _: None)) if one.basis]
