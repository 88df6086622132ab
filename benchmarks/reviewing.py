"""What labels buy when they are spent in the queue's order, and how well the shortlist finds wrong ones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
from ladder import STORE_SEEDS, Rows

from shelfsight.app.replay import Recorded, Replay, find_recorded, local_system
from shelfsight.app.system import System
from shelfsight.core.errors import raise_error
from shelfsight.core.geometry import as_boxes
from shelfsight.core.messages import facing_boxes
from shelfsight.core.names import DEFAULT_COMPANY
from shelfsight.core.settings import Settings
from shelfsight.core.topics import Topic
from shelfsight.learning.judging import names_at
from shelfsight.learning.practice import simulated_series
from shelfsight.learning.series import Named, Series
from shelfsight.review.questions import Facing
from shelfsight.simulator.store import StorePlan
from shelfsight.v1.events_pb2 import Event, Frame
from shelfsight.vision.labels.dataset import LabelledPhoto, read_labels

_SPENT = (0, 5, 10, 20, 40)
_FRAMES_BETWEEN = 3
_PLANTED_SHARE = 0.03

Asker = Callable[[System, Recorded, Frame, Random], list[list[Facing]]]
"""Gives the groups of facings to ask about, in order."""


def labels_spent(seeds: Sequence[int] = STORE_SEEDS) -> Rows:
    """One label is one name typed. The labeller names a group by its first facing, and does not check the others."""
    accuracies: dict[str, list[list[float]]] = defaultdict(list)
    for seed in seeds:
        with TemporaryDirectory() as folder:
            series = simulated_series(StorePlan(seed, days=0.7), Path(folder))
            for start, shots in (("nothing", []), ("pack shots", series.shots)):
                for order, ask in (
                    ("random", _at_random),
                    ("queue, one facing", _one_of_each),
                    ("queue", _whole_groups),
                ):
                    curve = _spend(Settings(data_dir=Path(folder, start, order)), replace(series, shots=shots), ask)
                    accuracies[f"from {start}: {order}"].append(curve)
    for title, own in accuracies.items():
        yield title, {f"after_{spent}": mean for spent, mean in zip(_SPENT, np.mean(own, 0), strict=True)}


def _spend(settings: Settings, series: Series, ask: Asker) -> list[float]:
    """The accuracy on the frames that follow each round of labels."""
    heard: list[Frame] = []

    def listen(topic: Topic, event: Event) -> None:
        if topic == Topic.TRACKED:
            heard.append(event.frame)

    recorded = find_recorded(System(settings), series.frames, raise_error)
    truth, rng, accuracies = series.truth or {}, Random(0), []
    for turn, more in enumerate(np.diff([*_SPENT, _SPENT[-1]])):
        frames = recorded[turn * _FRAMES_BETWEEN :][:_FRAMES_BETWEEN]
        system = System(settings)
        Replay(system, listen, raise_error).run(frames, [] if turn else series.shots, [])
        rights = [_right(frame, truth[Path(frame.source)]) for frame in heard[-len(frames) :]]
        accuracies.append(float(np.concatenate(rights).mean()))
        for group in ask(system, frames[-1], heard[-1], rng)[:more]:
            path = next(one.path for one in recorded if one.frame.id == group[0].frame_id)
            if name := names_at(as_boxes(group[0].box), truth[path])[0]:
                system.review.answer(DEFAULT_COMPANY, group, name, "benchmark")
            else:
                system.review.dismiss(DEFAULT_COMPANY, group)
    return accuracies


def _right(frame: Frame, truth: Named) -> list[bool]:
    said = names_at(truth[0], (facing_boxes(frame), [facing.product.product_id for facing in frame.facings]))
    return [one == name for one, name in zip(said, truth[1], strict=True)]


def _whole_groups(system: System, *_: object) -> list[list[Facing]]:
    return [question.facings for question in system.review.queue(DEFAULT_COMPANY)]


def _one_of_each(system: System, *_: object) -> list[list[Facing]]:
    return [group[:1] for group in _whole_groups(system)]


def _at_random(system: System, last: Recorded, frame: Frame, rng: Random) -> list[list[Facing]]:
    """Among the facings that have no label yet."""
    unlabelled = np.array([facing.product.confidence < 1 for facing in frame.facings], bool)
    boxes = facing_boxes(frame)[unlabelled].astype(int).tolist()
    return [[Facing(str(last.frame.camera), frame.id, tuple(box))] for box in rng.sample(boxes, len(boxes))]


def shortlist(data: Path | None, seeds: Sequence[int] = STORE_SEEDS) -> Rows:
    """Each simulated store has two cameras, each labelled three times. Its wrong labels all name a look-alike."""
    total: Counter[str] = Counter()
    for seed in seeds:
        with TemporaryDirectory() as folder:
            series = simulated_series(StorePlan(seed, days=6.2, cameras=2), Path(folder))
            truth = {path.name: names for path, (_, names) in (series.truth or {}).items()}
            total += _listed(series, [truth[photo.path.name] for photo in series.labelled])
    yield "shortlist: simulated stores", _precision_and_recall(total)
    for name in ("milk", "tobacco") if data else ():
        photos = read_labels(Path(data or "", name, "labelled"))
        counts = _listed(Series(Path(), [], _planted(photos)), [photo.product_ids for photo in photos])
        yield f"shortlist: {name}", _precision_and_recall(counts)


def _planted(photos: Sequence[LabelledPhoto]) -> list[LabelledPhoto]:
    rng, products = Random(0), sorted({name for photo in photos for name in photo.product_ids})

    def typed(name: str) -> str:
        return rng.choice([one for one in products if one != name]) if rng.random() < _PLANTED_SHARE else name

    return [replace(photo, product_ids=list(map(typed, photo.product_ids))) for photo in photos]


def _listed(series: Series, true_names: Sequence[Sequence[str]]) -> Counter[str]:
    wrong = {
        (photo.path.name, number)
        for photo, names in zip(series.labelled, true_names, strict=True)
        for number, (typed, true) in enumerate(zip(photo.product_ids, names, strict=True), 1)
        if typed != true
    }
    with local_system(Settings()) as system:
        Replay(system, lambda *_: None, raise_error).run([], series.shots, series.labelled)
        suspects = system.review.suspects(DEFAULT_COMPANY, limit=10_000)
    listed = {(one.labelling.file_name, int(one.label.id.partition(".")[2])) for one in suspects}
    return Counter(labels=sum(map(len, true_names)), planted=len(wrong), listed=len(listed), hits=len(wrong & listed))


def _precision_and_recall(counts: Counter[str]) -> dict[str, float]:
    shares = {"precision": counts["hits"] / max(1, counts["listed"]), "recall": counts["hits"] / counts["planted"]}
    return {"labels": counts["labels"], "planted": counts["planted"], **shares}
