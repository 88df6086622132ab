"""Runs checks side by side, and waits for none of them past a deadline."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from shelfsight.core.diagnoses import Diagnosis
from shelfsight.core.errors import InputError, OutageError


@dataclass(frozen=True)
class Check:
    """`fix` is for an error that `run` raises. It is left out if a check that it comes `after` cannot finish."""

    subject: str
    run: Callable[[], Iterable[Diagnosis]]
    fix: str = ""
    after: tuple[str, ...] = ()


class _Attempt(threading.Thread):
    """A daemon, as a client that waits on a dead server cannot be interrupted."""

    def __init__(self, check: Check) -> None:
        super().__init__(daemon=True)
        self.check = check
        self.found: list[Diagnosis] = []
        self.finished = False
        self.start()

    def run(self) -> None:
        try:
            for diagnosis in self.check.run():
                self.found.append(diagnosis)
            self.finished = True
        except Exception as error:
            text = str(error) if isinstance(error, InputError | OutageError | OSError) else repr(error)
            self.found.append(Diagnosis("fault", text.removeprefix(f"{self.check.subject}: "), self.check.fix))


def diagnose(checks: Sequence[Check], timeout_s: float) -> Iterator[tuple[str, Diagnosis]]:
    """In two rounds: the checks that come after others are the second."""
    unfinished: set[str] = set()
    for due in ([check for check in checks if not check.after], [check for check in checks if check.after]):
        blocked = {check: " or ".join(sorted(unfinished.intersection(check.after))) for check in due}
        attempts = [_Attempt(check) for check in due if not blocked[check]]
        deadline_s = time.monotonic() + timeout_s
        for attempt in attempts:
            attempt.join(deadline_s - time.monotonic())
            check, is_late = attempt.check, attempt.is_alive()
            if not attempt.finished:
                unfinished.add(check.subject)
            late = [Diagnosis("fault", f"no answer in {timeout_s:g} s", check.fix)] * is_late
            yield from ((check.subject, diagnosis) for diagnosis in attempt.found + late)
        for check in filter(blocked.get, due):
            yield check.subject, Diagnosis("warning", f"not checked without {blocked[check]}")
