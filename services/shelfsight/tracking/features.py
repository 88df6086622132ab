"""What the ranker knows of each product that a track may be.

Each part gives matrices with a row for each track and a column for each of its candidates, or one for all. NaN is
"nothing to go by". Scores are taken relative to a stranger's or a rival's, so that they carry over between stores.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.messages import to_rows
from shelfsight.core.naming import CANDIDATES
from shelfsight.core.times import HOUR_MS
from shelfsight.core.vectors import unit
from shelfsight.core.yardstick import best_columns
from shelfsight.tracking.contenders import Contenders
from shelfsight.tracking.sightings import Sightings
from shelfsight.tracking.surroundings import best_facing_features, history_features, neighbour_features, twin_features
from shelfsight.tracking.tracks import boxes_of, held_for, vectors_of
from shelfsight.v1.events_pb2 import Matrix
from shelfsight.v1.state_pb2 import Track

FEATURES = {
    # Each with the way that it may move a candidate's chance: up, down, or either.
    **{"score": 1, "rank": -1, "margin": 1, "votes": 1, "lone": 0},
    **{"track_score": 1, "track_rank": -1, "track_margin": 1, "track_standing": 1, "frame_level": 0},
    **{"sightings": 0, "doubts": 0, "blocked": 0, "faint": 0, "steadiness": 0, "unlike": -1},
    **{"anchor": 1, "rival_anchor": -1, "anchor_hours": 0, "older_anchors": 1, "swing": 1, "drift": 0},
    **{"overlap": 1, "rival_overlap": -1, "age_days": 0, "labelled_count": 0, "size_misfit": -1, "rival_misfit": 0},
    **{"neighbour": 1, "rival_neighbour": -1, "neighbour_margin": 0, "twin": 1, "twin_margin": 1},
    **{"behind_best": -1, "like_best": 0},
}
_FAR = 2
"""Beyond any difference of two scores."""


@dataclass(frozen=True)
class Candidates:
    """For each track: the candidates' products, and a row of features for each of those."""

    names: list[list[str]]
    features: Array


def candidates_of(by_facing: Mapping[int, Track], scores: Array, seen: Sightings) -> Candidates:
    """The candidates are the best by `scores`, and always include what a track is held for."""
    facings, tracks, products = np.array(list(by_facing)), list(by_facing.values()), seen.yardstick.product_ids
    means, boxes = vectors_of(tracks, seen.vectors.shape[1]), boxes_of(tracks)
    own, means = seen.yardstick.scores(means, facings), unit(means)
    held = seen.columns_of(map(held_for, tracks))
    columns = best_columns(scores + _FAR * (held[:, None] == np.arange(len(products))).astype(np.float32), CANDIDATES)
    contenders = Contenders(columns, seen)
    parts = _search(facings, contenders) | _track(tracks, facings, means, own, contenders)
    parts |= _labels(tracks, facings, means, own, contenders) | history_features(boxes, own, contenders)
    parts |= neighbour_features(boxes, means, own, held, contenders) | best_facing_features(means, own, contenders)
    parts |= twin_features(means, np.where([bool(track.anchors) for track in tracks], held, -1), contenders)

    features = np.empty((*columns.shape, len(FEATURES)), np.float32)
    for number, name in enumerate(FEATURES):
        features[..., number] = parts[name]
    return Candidates(np.array(products, object)[columns].tolist(), features)


def _search(facings: Array, contenders: Contenders) -> dict[str, Array]:
    scores, yardstick = contenders.seen.scores[facings], contenders.seen.yardstick
    voters = yardstick.voters
    return {
        "score": contenders.pick(scores) - yardstick.stranger_score,
        "rank": contenders.ranks(scores),
        "margin": contenders.margins(scores),
        "votes": contenders.mentions([voters[one] for one in facings.tolist()]) if voters else np.array(np.nan),
        "lone": np.array([name in yardstick.lone_products for name in yardstick.product_ids])[contenders.columns],
    }


def _track(
    tracks: Sequence[Track], facings: Array, means: Vectors, own: Array, contenders: Contenders
) -> dict[str, Array]:
    seen, level = contenders.seen, np.median(own.max(1))
    return {
        "track_score": contenders.pick(own) - seen.yardstick.stranger_score,
        "track_rank": contenders.ranks(own),
        "track_margin": contenders.margins(own),
        "track_standing": contenders.pick(own) - level,
        "frame_level": np.array(level - seen.yardstick.stranger_score),
        "sightings": np.minimum(16, [track.sightings for track in tracks])[:, None],
        "doubts": np.array([track.doubts for track in tracks])[:, None],
        "blocked": seen.blocked[facings, None],
        "faint": seen.faint[facings, None],
        "steadiness": np.vecdot(means, seen.vectors[facings])[:, None],
        "unlike": contenders.columns == seen.columns_of(track.unlike for track in tracks)[:, None],
    }


def _labels(
    tracks: Sequence[Track], facings: Array, means: Vectors, own: Array, contenders: Contenders
) -> dict[str, Array]:
    """A pack that has been swapped scores otherwise than when it was labelled. One that was mislabelled does not."""
    seen, anchors = contenders.seen, [track.anchors[:] for track in tracks]
    newest = seen.columns_of(held[-1].product_id if held else "" for held in anchors)[:, None]
    known = np.array([bool(track.labelled_vector) for track in tracks])[:, None]
    then = to_rows(Matrix(columns=means.shape[1], values=b"".join(one.labelled_vector or one.vector for one in tracks)))
    ages_ms = [seen.at_ms - held[-1].captured_ms if held else np.nan for held in anchors]
    swing = contenders.margins(own) - contenders.margins(seen.yardstick.scores(then, facings))
    return {
        "anchor": contenders.columns == newest,
        "rival_anchor": (contenders.columns != newest) & (newest >= 0),
        "anchor_hours": np.array(ages_ms)[:, None] / HOUR_MS,
        "older_anchors": contenders.mentions([[anchor.product_id for anchor in held[:-1]] for held in anchors]),
        "swing": np.where(known, swing, np.nan),
        "drift": np.where(known, np.vecdot(means, unit(then))[:, None], np.nan),
    }
