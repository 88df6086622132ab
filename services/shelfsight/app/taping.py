"""Runs a series through the networks and search once, on scratch state, and keeps what comes out."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from google.protobuf import proto

from shelfsight.app.replay import Replay, find_recorded, local_system, sort_out
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.settings import Settings
from shelfsight.core.topics import Topic
from shelfsight.learning.series import Named, Series, Tape
from shelfsight.v1.events_pb2 import Event
from shelfsight.vision.labels.dataset import LabelledPhoto

OnFrame = Callable[[int], None]
"""Told of each frame that is done, with how many there are in all."""


def record_tape(
    series: Series, settings: Settings, file: Path, on_error: OnError, on_frame: OnFrame = lambda _: None
) -> Tape:
    with local_system(settings.model_copy(update={"naming": "realgram"})) as system, file.open("wb") as stream:
        for store in series.stores:
            system.library.stores.describe(store)
        recorded = find_recorded(system, series.frames, on_error)
        # Replay reports these same faults.
        labelled, _ = sort_out(series.labelled, recorded, lambda _: None)
        labels = {one.path: _joined(labelled[one.frame]) for one in recorded if one.frame in labelled}
        if not (truth := series.truth or labels):
            raise InputError(
                series.frames, "no frame here is labelled; a labelled photo must have its frame's file name"
            )
        last_ms = max(one.frame.captured_ms for one in recorded if one.path in truth)
        wanted = [one for one in recorded if one.frame.captured_ms <= last_ms]

        def listen(topic: Topic, event: Event) -> None:
            if topic == Topic.SEARCHED:
                proto.serialize_length_prefixed(event, stream)  # type: ignore[arg-type]
            elif topic == Topic.TRACKED:
                on_frame(len(wanted))

        Replay(system, listen, on_error, series.label_delay_ms).run(wanted, series.shots, series.labelled)
    return Tape(file, labels, truth, series.label_delay_ms)


def _joined(photos: Sequence[LabelledPhoto]) -> Named:
    """Two datasets may each label some of one photo, or the same parts of it."""
    labels = dict.fromkeys(
        (tuple(box), name) for one in photos for box, name in zip(one.boxes, one.product_ids, strict=True)
    )
    return np.array([box for box, _ in labels], np.float32), [name for _, name in labels]
