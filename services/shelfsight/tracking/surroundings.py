"""The ranker's features that compare a track with other boxes: those that were labelled, and those around it."""

from collections.abc import Iterator

import numpy as np

from shelfsight.core.arrays import Array, Boxes, Vectors
from shelfsight.core.geometry import as_boxes, centres, overlaps, sizes
from shelfsight.core.pairs import touching, within
from shelfsight.core.yardstick import best_columns
from shelfsight.tracking.contenders import Contenders

_BESIDE = (1.6, 0.4)
"""How far a neighbour's centre may be, in the track's own widths and heights."""
_TRACKS_AT_ONCE = 256
"""Bounds the memory for comparing each track with many others."""


def history_features(boxes: Boxes, own: Array, contenders: Contenders) -> dict[str, Array]:
    entries, columns = contenders.seen.precedents, contenders.columns
    labelled, owners = as_boxes(entries.boxes[:]), contenders.seen.columns_of(entries.product_ids[:])
    tracks, places, ious = overlaps(boxes, labelled)
    overlap = contenders.best_by_product(tracks, owners[places], ious)
    ages = np.full(own.shape[1] + 1, np.nan)
    np.fmin.at(ages, owners, entries.ages_days[:])
    leaders = best_columns(own, 2)[:, [0, -1]]
    compared = np.hstack([columns, leaders])
    misfits = np.vstack([_misfits(boxes[some], compared[some], labelled, owners) for some in _batches(len(boxes))])
    counts = np.bincount(owners[owners >= 0], minlength=own.shape[1])
    return {
        "overlap": contenders.pick(overlap),
        "rival_overlap": contenders.best_rivals(overlap),
        "age_days": ages[columns],
        "labelled_count": counts[columns] if len(owners) else np.array(np.nan),
        "size_misfit": misfits[:, :-2],
        "rival_misfit": np.where(columns == leaders[:, :1], misfits[:, -1:], misfits[:, -2:-1]),
    }


def _misfits(boxes: Boxes, columns: Array, labelled: Boxes, owners: Array) -> Array:
    """Resizing hides a pack's size from the embedder, so it is compared with that of the product's labelled boxes."""
    cells, entries = within(columns.ravel(), columns.ravel(), owners)
    log_sizes, labelled_log_sizes = (np.log(np.maximum(sizes(one), 1)) for one in (boxes, labelled))
    stretch = labelled_log_sizes.take(entries, 0) - log_sizes.take(cells // columns.shape[1], 0)
    least = np.full(columns.size, np.nan)
    np.fmin.at(least, cells, np.abs(stretch) @ (0.3, 0.7))
    return least.reshape(columns.shape)


def neighbour_features(
    boxes: Boxes, means: Vectors, own: Array, held: Array, contenders: Contenders
) -> dict[str, Array]:
    """A product stands in runs. `held` is the column that each track is held for, or -1."""
    middles, reach = centres(boxes), sizes(boxes) * _BESIDE
    tracks, others = touching(np.hstack([middles - reach, middles + reach]), np.hstack([middles, middles]))
    beside = (np.abs(middles[others] - middles[tracks]) < reach[tracks]).all(1) & (tracks != others)
    tracks, others = tracks[beside], others[beside]
    likeness = np.vecdot(means[tracks], means[others])
    neighbour = contenders.best_by_product(tracks, held[others], likeness)
    closest, most_alike_last = np.full(len(boxes), -1), np.argsort(-likeness, kind="stable")[::-1]
    for track, other in zip(tracks[most_alike_last].tolist(), others[most_alike_last].tolist(), strict=True):
        closest[track] = other
    return {
        "neighbour": contenders.pick(neighbour),
        "rival_neighbour": contenders.best_rivals(neighbour),
        "neighbour_margin": np.where(closest[:, None] >= 0, contenders.margins(own[closest]), np.nan),
    }


def twin_features(means: Vectors, labelled_as: Array, contenders: Contenders) -> dict[str, Array]:
    """A labelled track is a far steadier example than the one crop that search has. -1 marks one with no label."""
    examples = np.argsort(labelled_as, kind="stable")[np.count_nonzero(labelled_as < 0) :]
    products, starts = np.unique(labelled_as[examples], return_index=True)
    twin, vectors = np.full((len(means), len(contenders.seen.yardstick.columns)), np.nan, np.float32), means[examples]
    for some in _batches(len(means) if len(examples) else 0):
        likeness = means[some] @ vectors.T
        likeness[np.arange(len(means))[some, None] == examples] = -np.inf
        best = np.maximum.reduceat(likeness, starts, axis=1)
        twin[some, products] = np.where(np.isinf(best), np.nan, best)
    own = contenders.pick(twin)
    return {"twin": own, "twin_margin": own - contenders.best_rivals(np.fmax(twin, 0))}


def best_facing_features(means: Vectors, own: Array, contenders: Contenders) -> dict[str, Array]:
    """A look-alike outside the catalogue gives itself away by trailing the frame's best facing of the product."""
    bests = own.argmax(0)[contenders.columns]
    likeness = np.stack([np.vecdot(means, means[column]) for column in bests.T], 1)
    return {
        "behind_best": own[bests, contenders.columns] - contenders.pick(own),
        "like_best": np.where(bests == np.arange(len(means))[:, None], np.nan, likeness),
    }


def _batches(count: int) -> Iterator[slice]:
    return (slice(start, start + _TRACKS_AT_ONCE) for start in range(0, count, _TRACKS_AT_ONCE))
