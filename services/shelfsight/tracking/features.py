"""What the ranker knows of each product that a track may be.

Each part below gives matrices with a row for each track and a column for each of the yardstick's products. NaN is
"nothing to go by". Scores are taken relative to a stranger's or a rival's, so that they carry over between stores.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import as_boxes, centres, ious, sizes
from shelfsight.core.naming import CANDIDATES
from shelfsight.core.times import HOUR_MS
from shelfsight.core.vectors import unit
from shelfsight.core.yardstick import best_columns
from shelfsight.tracking.sightings import Sightings
from shelfsight.tracking.tracks import boxes_of, held_for, vectors_of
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
    own = seen.yardstick.scores(means, facings)
    held = _marks([[held_for(track)] for track in tracks], seen)
    anchored = np.array([bool(track.anchors) for track in tracks])
    parts = _search(facings, seen) | _track(tracks, facings, means, own, seen)
    parts |= _labels(tracks, facings, means, own, seen) | _history(boxes, own, seen)
    parts |= _company(boxes, unit(means), own, held, anchored)

    columns = best_columns(scores + _FAR * held, CANDIDATES)
    features = [np.take_along_axis(np.broadcast_to(parts[name], own.shape), columns, 1) for name in FEATURES]
    return Candidates(np.array(products, object)[columns].tolist(), np.stack(features, 2, dtype=np.float32))


def _search(facings: Array, seen: Sightings) -> dict[str, Array]:
    scores, yardstick = seen.scores[facings], seen.yardstick
    has_voters = bool(yardstick.voters)
    return {
        "score": scores - yardstick.stranger_score,
        "rank": _ranks(scores),
        "margin": _margins(scores),
        "votes": _marks([yardstick.voters[one] for one in facings], seen) if has_voters else np.array(np.nan),
        "lone": _marks([list(yardstick.lone_products)], seen),
    }


def _track(tracks: Sequence[Track], facings: Array, means: Array, own: Array, seen: Sightings) -> dict[str, Array]:
    level = np.median(own.max(1))
    return {
        "track_score": own - seen.yardstick.stranger_score,
        "track_rank": _ranks(own),
        "track_margin": _margins(own),
        "track_standing": own - level,
        "frame_level": np.array(level - seen.yardstick.stranger_score),
        "sightings": np.minimum(16, [[track.sightings] for track in tracks]),
        "doubts": np.array([[track.doubts] for track in tracks]),
        "blocked": seen.blocked[facings, None],
        "faint": seen.faint[facings, None],
        "steadiness": (unit(means) * seen.vectors[facings]).sum(1, keepdims=True),
        "unlike": _marks([[track.unlike] for track in tracks], seen),
    }


def _labels(tracks: Sequence[Track], facings: Array, means: Array, own: Array, seen: Sightings) -> dict[str, Array]:
    """A pack that has been swapped scores otherwise than when it was labelled. One that was mislabelled does not."""
    newest = _marks([[anchor.product_id for anchor in track.anchors[-1:]] for track in tracks], seen)
    known = np.array([[bool(track.labelled_vector)] for track in tracks])
    then = vectors_of([Track(vector=one.labelled_vector or one.vector) for one in tracks], means.shape[1])
    ages_ms = [[seen.at_ms - track.anchors[-1].captured_ms if track.anchors else np.nan] for track in tracks]
    return {
        "anchor": newest,
        "rival_anchor": _best_rival(newest, 0),
        "anchor_hours": np.array(ages_ms) / HOUR_MS,
        "older_anchors": _marks([[anchor.product_id for anchor in track.anchors[:-1]] for track in tracks], seen),
        "swing": np.where(known, _margins(own) - _margins(seen.yardstick.scores(then, facings)), np.nan),
        "drift": np.where(known, (unit(means) * unit(then)).sum(1, keepdims=True), np.nan),
    }


def _history(boxes: Boxes, own: Array, seen: Sightings) -> dict[str, Array]:
    """Resizing hides a pack's size from the embedder, so it is compared with that of the product's labelled boxes."""
    entries, labelled = seen.precedents, as_boxes(seen.precedents.boxes)
    owners = np.array([seen.yardstick.columns.get(name, -1) for name in entries.product_ids], int)
    overlaps, ages = ious(labelled, boxes), np.array(entries.ages_days)[:, None]
    stretch = np.log(np.maximum(sizes(labelled), 1))[:, None] - np.log(np.maximum(sizes(boxes), 1))
    overlap = _best_of_each(overlaps, owners, own.shape[1])
    misfit = -_best_of_each(-np.abs(stretch) @ (0.3, 0.7), owners, own.shape[1])
    order = best_columns(own, 2)
    rivals = np.where(np.arange(own.shape[1]) == order[:, :1], order[:, -1:], order[:, :1])
    return {
        "overlap": np.nan_to_num(overlap),
        "rival_overlap": _best_rival(np.nan_to_num(overlap), 0),
        "age_days": -_best_of_each(-ages, owners, own.shape[1]),
        "labelled_count": _marks([entries.product_ids], seen) if len(owners) else np.array(np.nan),
        "size_misfit": misfit,
        "rival_misfit": np.take_along_axis(misfit, rivals, 1),
    }


def _company(boxes: Boxes, means: Array, own: Array, held: Array, anchored: Array) -> dict[str, Array]:
    """A product stands in runs, and a labelled track is a far steadier example than the one crop that search has.

    A look-alike that is not in the catalogue gives itself away by trailing the frame's best facing of the product.
    """
    likeness = means @ means.T
    np.fill_diagonal(likeness, np.nan)
    reach, offsets = sizes(boxes), centres(boxes) - centres(boxes)[:, None]
    beside = (np.abs(offsets) < reach[:, None] * (1.6, 0.4)).all(2) & ~np.eye(len(boxes), dtype=bool)
    owners = np.where(held.any(1), held.argmax(1), -1)
    neighbour = np.nan_to_num(_best_of_each(np.where(beside, likeness, np.nan).T, owners, own.shape[1]))
    closest = np.where(beside, likeness, -_FAR).argmax(1)
    twin = _best_of_each(likeness.T, np.where(anchored, owners, -1), own.shape[1])
    return {
        "neighbour": neighbour,
        "rival_neighbour": _best_rival(neighbour, 0),
        "neighbour_margin": np.where(beside.any(1, keepdims=True), _margins(own)[closest], np.nan),
        "twin": twin,
        "twin_margin": twin - _best_rival(np.nan_to_num(twin), 0),
        "behind_best": own.max(0) - own,
        "like_best": likeness[:, own.argmax(0)],
    }


def _marks(names: Sequence[Sequence[str]], seen: Sightings) -> Array:
    """How often each list holds each product."""
    marks = np.zeros((len(names), len(seen.yardstick.columns) + 1), np.float32)
    for row, own in zip(marks, names, strict=True):
        for name in own:
            row[seen.yardstick.columns.get(name, -1)] += 1
    return marks[:, :-1]


def _best_of_each(values: Array, owners: Array, products: int) -> Array:
    """`values` has a row for each entry, and `owners` its product's column or -1. Gives a column for each product."""
    best = np.full((products + 1, values.shape[1]), np.nan, np.float32)
    for owner, row in zip(owners.tolist(), values, strict=True):
        np.fmax(best[owner], row, out=best[owner])
    return best[:-1].T


def _best_rival(values: Array, least: float) -> Array:
    """For each column, the row's largest value in any other."""
    second, first = np.partition(np.pad(values, ((0, 0), (1, 0)), constant_values=least), -2, 1)[:, -2:].T
    return np.asarray(np.where(values == first[:, None], second[:, None], first[:, None]))


def _margins(scores: Array) -> Array:
    return np.asarray(scores - _best_rival(scores, 0))


def _ranks(scores: Array) -> Array:
    ranks = np.full(scores.shape, CANDIDATES, np.float32)
    best = best_columns(scores, CANDIDATES)
    np.put_along_axis(ranks, best, np.arange(best.shape[1]), 1)
    return ranks
