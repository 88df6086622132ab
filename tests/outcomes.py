"""All that an installation has made of its frames and labels, as plain values that two runs can be compared by."""

from pprint import pformat

from google.protobuf.json_format import MessageToDict

from shelfsight.core.ports import Kind
from shelfsight.query.days import read_day
from shelfsight.tracking.stage import track_ledger
from shelfsight.v1 import figures_pb2
from shelfsight.v1.shelf_pb2 import CAUSE_LABEL

_GROUPS = [figures_pb2.GROUPING_SHELF, figures_pb2.GROUPING_PRODUCT, figures_pb2.GROUPING_DAY]


def entered(system, company):
    """By users, and what the index holds of it."""
    library, query = system.library, system.query
    index = system.index(library.models.bundles().active.embedder)
    examples = [index.newest(company, kind, 10_000) for kind in (Kind.CROP, Kind.PACK_SHOT)]
    return {
        "labellings": [_plain(one, "revisedAt") for one in library.labellings.all(company)],
        "products": [_plain(one, "revisedAt") for one in library.catalog.all(company)],
        "planograms": [_plain(one) for one in query.planning.all(company)],
        "stores": [_plain(library.stores.get(key[7:]), "revisedAt") for key in system.blobs.keys(f"stores/{company}")],
        "findings": [_plain(one) for one in query.tasks.between(company)],
        "tasks": [_plain(one) for one in query.tasks.open(company)],
        "examples": [sorted(zip(one.origins, one.product_ids, strict=True)) for one in examples],
    }


def history(system, company):
    """Shelves share a log, in which each keeps its own order."""
    blobs, query = system.blobs, system.query
    changes = [change for batch in _batches(query.shelves.log, company) for change in batch.changes]
    events = finding_events(system, company)
    return {
        "days": {key: read_day(blobs.get(key).value) for key in blobs.keys(f"history/intervals/{company}")},
        "changes": [_change(one) for one in sorted(changes, key=lambda one: one.shelf)],
        "finding events": [_plain(one) for one in sorted(events, key=lambda one: one.finding.shelf)],
        "figures": [
            _plain(one) for one in query.figures.rows(figures_pb2.FigureQuery(company=company, group_by=_GROUPS))
        ],
    }


def states(system, company):
    """Each shelf as it is now, and as it was after every frame. A track's sightings show a frame counted twice."""
    shelves, results, tracks = system.query.shelves, system.query.results, track_ledger(system.state)
    frames = [frame for shelf in shelves.names(company) for frame in results.frames(shelf)]
    return {
        "present": [_state(shelves.state(shelf)) for shelf in shelves.names(company)],
        "tracks": [
            (track.id, track.sightings, track.misses, [anchor.label_id for anchor in track.anchors])
            for camera in tracks.names(company)
            for track in tracks.memory(camera).tracks
        ],
        "past": [_state(state) for one in frames for state in results.get(str(one.camera), one.id).states],
    }


def outcome(system, companies, parts=(entered, history, states)):
    return {
        (company, name): one for company in companies for part in parts for name, one in part(system, company).items()
    }


def assert_same(found, expected):
    assert found == expected, pformat(differences(found, expected))


def differences(found, expected):
    """The first of each part, as the whole would be too long to read."""
    return {name: _first_difference(found[name], one) for name, one in expected.items() if found[name] != one}


def finding_events(system, company):
    return [event for batch in _batches(system.query.reviews.log, company) for event in batch.events]


def _first_difference(*both):
    found, expected = (list(one.items()) if isinstance(one, dict) else one for one in both)
    return next(
        (pair for pair in zip(found, expected, strict=False) if pair[0] != pair[1]), (len(found), len(expected))
    )


def _batches(log, company):
    return [log.get(company, number) for number in range(log.start(company), log.length(company))]


def _change(change):
    """Each submission of a label is an event with an id of its own, from which those of its changes come."""
    return _plain(change, *["id"] * (change.cause == CAUSE_LABEL))


def _state(state):
    """A confidence's last digit depends on how a process happened to batch its sums."""
    for place in state.places:
        place.ClearField("confidence")
    return _plain(state)


def _plain(message, *without):
    return {name: value for name, value in MessageToDict(message).items() if name not in without}
