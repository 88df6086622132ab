"""Every kind of stored record with its reader, and the making of a release's sample of them all.

    PYTHONPATH=tests python tests/stored_formats.py tests/formats/format-N.zip

Make a new sample whenever a version in core/formats.py rises. Never change an old one.
"""

import json
import sqlite3
import sys
import zipfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from google.protobuf.json_format import MessageToDict
from installation import Live
from lived_in import CAMERA, live_in
from outcomes import outcome
from scenes import file_name
from servers.process import eventually
from trading import reel

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.app.backups import back_up
from shelfsight.app.pipeline import stage_handlers
from shelfsight.app.retention import prune
from shelfsight.app.services import Service
from shelfsight.app.snapshots import Snapshots
from shelfsight.app.system import System
from shelfsight.core.grants import Grant, Role
from shelfsight.core.names import Address
from shelfsight.core.ports import Message
from shelfsight.core.settings import Settings
from shelfsight.core.times import DAY_MS, system_clock
from shelfsight.core.topics import Topic
from shelfsight.query.days import read_day
from shelfsight.query.findings.relay import Relay
from shelfsight.query.parquet import from_parquet
from shelfsight.records.tokens import Tokens
from shelfsight.runtime.wire import Wire, message_of
from shelfsight.v1 import (
    access_pb2,
    events_pb2,
    findings_pb2,
    layout_pb2,
    records_pb2,
    review_pb2,
    shelf_pb2,
    state_pb2,
)
from shelfsight.vision.photos import decode_photo


def whole(kind):
    """Reads a message, and fails on any field that this release no longer knows."""

    def read(content):
        message = kind.FromString(content)
        size = message.ByteSize()
        message.DiscardUnknownFields()
        assert message.ByteSize() == size
        return message

    return read


def ledger_of(memory, output):
    def read(content):
        ledger = whole(state_pb2.Ledger)(content)
        return whole(memory)(ledger.memory), whole(output)(ledger.last_output)

    return read


def photo(content):
    return decode_photo(content, "photo")


_REVISED = {
    "bundles": records_pb2.Bundles,
    "catalog/": records_pb2.CatalogProduct,
    "labellings/": records_pb2.Labelling,
    "stores/": records_pb2.Store,
}
RECORDS = {
    **{start: whole(kind) for start, kind in _REVISED.items()},
    **{f"revisions/{start}": whole(_REVISED[start]) for start in ("catalog/", "labellings/", "stores/")},
    **dict.fromkeys(["frames/", "labelled-photos/", "pack-shots/"], photo),
    **dict.fromkeys(["agenda/", "catalog-stamps/", "dismissed/", "frame-names/", "marks/", "pruned/"], bytes.decode),
    **dict.fromkeys(["history/hourly/", "history/tallies/"], from_parquet),
    **dict.fromkeys(["log-starts/", "relays/"], whole(review_pb2.Progress)),
    "access/": whole(access_pb2.TokenList),
    "changes/": whole(state_pb2.ChangeBatch),
    "dead-letters/": whole(events_pb2.DeadLetter),
    "finding-events/": whole(review_pb2.FindingBatch),
    "findings/": whole(findings_pb2.Finding),
    "format": int,
    "history/intervals/": read_day,
    "inbox/": whole(events_pb2.Envelope),
    "label-studio/": json.loads,
    "parcels/": whole(events_pb2.Event),
    "planograms/": whole(layout_pb2.PlanogramHistory),
    "results/": whole(review_pb2.FrameResult),
    "reviews/": whole(review_pb2.Review),
}
STATE = {
    "label-history/": whole(state_pb2.LabelHistory),
    "marks/": int,
    "reviews/": whole(review_pb2.Review),
    "shelves/": ledger_of(shelf_pb2.ShelfState, state_pb2.ChangeBatch),
    "spaces/": whole(state_pb2.SpaceRevision),
    "taken/": whole(state_pb2.TakenFiles),
    "tracks/": ledger_of(state_pb2.Tracks, events_pb2.Event),
    "views/": ledger_of(state_pb2.CameraView, events_pb2.Event),
}


def read_everything(system):
    """Fails unless there is something of every kind, and nothing of any other."""
    with closing(sqlite3.connect(system.settings.data_dir / "state.sqlite")) as database:
        state_keys = [key for (key,) in database.execute("SELECT key FROM state")]
    for store, keys, readers in ((system.blobs, system.blobs.keys(""), RECORDS), (system.state, state_keys, STATE)):
        kinds = {key: next(filter(key.startswith, readers), key) for key in keys}
        assert set(kinds.values()) == set(readers), set(kinds.values()) ^ set(readers)
        for key, kind in kinds.items():
            readers[kind](store.get(key).value)


def meaning(system):
    """What the installation says, as JSON."""
    found = {name: one for (_, name), one in outcome(system, ["default"]).items()}
    found["tokens"] = [MessageToDict(token) for token in Tokens(system.blobs, system.clock).all()]
    return json.loads(json.dumps(found, default=vars))


def make_sample(archive, folder):
    settings = Settings(data_dir=folder / "data", listen="127.0.0.1:0", ingest={"folder": folder / "watched"})
    files = FolderBlobs(folder / "watched")
    files.put("README.txt", b"")
    with Live(settings) as live:
        live_in(live)
        files.put(f"leeds/cam/{file_name(23)}", reel()[7][0])
        eventually(lambda: live.system.state.keys("taken"))
    system = System(settings)
    events = _journey(system)
    _add_the_rarer_records(system)
    for key in (key for cache in ("models", "reuse", "history/merged") for key in system.blobs.keys(cache)):
        system.blobs.delete(key)
    read_everything(system)
    back_up(system, Snapshots(FolderBlobs(folder / "sample/backup"), "backup"))

    sample = FolderBlobs(folder / "sample")
    sample.put("meaning.json", json.dumps(meaning(system), indent=1).encode())
    for message in events:
        sample.put(f"events/{message.topic}", message.value)
    for path in settings.data_dir.glob("*.sqlite"):
        with closing(sqlite3.connect(path)) as database:
            database.execute("VACUUM INTO ?", [str(folder / "sample" / path.name)])
    with zipfile.ZipFile(archive, "x", zipfile.ZIP_DEFLATED) as packed:
        for key in sample.keys(""):
            packed.writestr(key, sample.get(key).value)


def _journey(system):
    """One more frame, as it is on each topic."""
    frames, camera, content = system.library.frames, Address.parse(CAMERA), reel()[6][0]
    event = frames.keep(camera, file_name(24), content, frames.capture_time(camera, file_name(24), content, None))
    handlers, messages = stage_handlers(system, list(Service)), [message_of(Topic.ARRIVED, event)]
    for message in messages:
        messages += handlers[message.topic](message)
    return messages


def _add_the_rarer_records(system):
    library, blobs, changes = system.library, system.blobs, system.query.shelves.log
    (labelling,) = library.labellings.all("default")
    library.labellings.keep("default", labelling.labels[0].id, "tester")
    library.stores.mark_rearranged(Address.parse("leeds/other"), system_clock())
    library.dead_letters.file(Message(Topic.DETECTED, CAMERA, b"\xff"), "embed", "not an event")
    Tokens(blobs, system_clock).create(Grant(Role.READ, "sample", "default", ("leeds",)), lifetime_ms=0)
    Relay("topic", print, system.query.reviews.log, blobs, system_clock).skip_the_past("default")
    Wire(blobs, 0).encode(Topic.ARRIVED, next(library.frames.all()).event())
    blobs.put("dismissed/default/0123456789abcdef0123", b"")
    blobs.put("label-studio/default/1", json.dumps([labelling.id, labelling.revision]).encode())
    prune(System(system.settings, lambda: system_clock() + 40 * DAY_MS))
    changes.start_after("default", first := blobs.keys("changes")[0])
    blobs.delete(first)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        make_sample(sys.argv[1], Path(scratch))
