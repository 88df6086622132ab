"""`shelfsight replay`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from shelfsight.app.labelled_frames import LabelDelay
from shelfsight.app.options import Catalogs, Config, Datasets, settings_from
from shelfsight.app.problems import reporting, tell


def replay(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Frames: DIR/\\[<company>/]<store>/<camera>/*.jpg.")],
    *,
    catalog: Catalogs = None,
    labels: Datasets = None,
    stores: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Time zones, opening hours and shelf outlines.")
    ] = None,
    label_delay: LabelDelay = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each frame.")] = False,
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Write each camera's last good frame here.")
    ] = None,
    data_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Keep the result here, for `shelfsight run` to serve."),
    ] = None,
    config: Config = None,
) -> None:
    """Run recorded frames through all six stages, in time order."""
    from shelfsight.app.replay import Replay, find_recorded, local_system
    from shelfsight.app.replay_report import ReplayReport, as_json_line
    from shelfsight.core.times import HOUR_MS
    from shelfsight.core.topics import Topic
    from shelfsight.records.store_files import read_stores
    from shelfsight.v1.events_pb2 import Event
    from shelfsight.vision.catalog import find_pack_shots
    from shelfsight.vision.labels.dataset import read_labels

    with reporting() as on_error, local_system(settings_from(config, None), data_dir) as system:
        shots = [shot for one in catalog or () for shot in find_pack_shots(one, on_error)]
        labelled = [photo for dataset in labels or () for photo in read_labels(dataset, on_error)]
        for store in read_stores(stores) if stores else ():
            system.library.stores.describe(store)
        recorded = find_recorded(system, folder, on_error)
        report = ReplayReport(len(recorded))

        def listen(topic: Topic, event: Event) -> None:
            if topic == Topic.TRACKED:
                report.add(event)
                if as_json:
                    print(json.dumps(as_json_line(event)), flush=True)

        with report.progress():
            Replay(system, listen, on_error, round(label_delay * HOUR_MS)).run(recorded, shots, labelled)
        if data_dir and report.frames < len(recorded):
            tell(f"Frames that {data_dir} already held are not shown again.")
        if not as_json:
            report.print(system)
        for path in report.draw(draw) if draw else ():
            tell(f"Drew {path}")
