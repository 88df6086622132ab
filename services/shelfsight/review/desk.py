"""What the command line and the page ask of review. It suggests; only a person's answer changes a label."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from shelfsight.core.errors import InputError
from shelfsight.core.geometry import as_boxes
from shelfsight.core.messages import to_box_messages
from shelfsight.core.names import Address, digest
from shelfsight.core.ports import Blobs, State
from shelfsight.core.recognition import Box
from shelfsight.embed.embedder import Embedder, fronts_of
from shelfsight.records.frames import FrameRef
from shelfsight.records.labellings import Subject
from shelfsight.records.library import Library
from shelfsight.review.questions import SURE_CONFIDENCE, Facing, Question, grouped, question_about, worst_doubts
from shelfsight.review.suspects import find_misfits
from shelfsight.search.space import SearchSpace
from shelfsight.tracking.stage import track_ledger
from shelfsight.v1.records_pb2 import ORIGIN_ACCEPTED_PRE_LABEL, Label, Labelling
from shelfsight.v1.shelf_pb2 import ShelfState
from shelfsight.vision.photos import decode_photo

MOST_JUDGED = 50_000
"""The shortlist covers a company's newest labels."""
FLATTERY = "It flatters the system: a labeller who is shown an answer misses some of its mistakes."
_EXAMPLES_COMPARED = 2048


@dataclass(frozen=True)
class Suspect:
    """`label` is in the photo of `labelling`. `lead` is how much better the suggested product scores."""

    labelling: Labelling
    label: Label
    suggested: str
    lead: float


@dataclass(frozen=True)
class Example:
    """A labelled crop, or with no `box` a pack shot."""

    product_id: str
    photo_key: str
    box: Box | None
    score: float
    labelling_id: str = ""


@dataclass(frozen=True)
class Agreement:
    unchanged: int
    labels: int


@dataclass(frozen=True)
class ReviewDesk:
    library: Library
    blobs: Blobs
    state: State
    space_of: Callable[[str], SearchSpace]
    embedder_of: Callable[[str], Embedder]

    def queue(self, company: str, store: str = "", limit: int = 50) -> list[Question]:
        """What a label would teach most about comes first."""
        ledger, bundle = track_ledger(self.state), self.library.models.bundles().active
        memories = ((camera, ledger.memory(camera)) for camera in ledger.names(f"{company}/{store}".rstrip("/")))
        comparable = ((camera, memory) for camera, memory in memories if memory.embedder == bundle.embedder)
        worst = worst_doubts(comparable, self._dismissed(company))
        if not (groups := grouped(worst, bundle.dimensions)[:limit]):
            return []
        means = np.stack([mean for _, mean in groups])
        namings = self.space_of(bundle.embedder).search(company, store, means).namings
        return [
            question_about(group, [candidate.product_id for candidate in naming.candidates])
            for (group, _), naming in zip(groups, namings, strict=True)
        ]

    def doubt_counter(self, company: str) -> Callable[[ShelfState], int]:
        """How many of a shelf's facings the queue would ask about, disputes aside. It reads no tracks, so is quick."""
        dismissed = self._dismissed(company)
        return lambda state: sum(
            not place.hidden
            and (not place.product_id or place.confidence < SURE_CONFIDENCE)
            and digest(place.track_id) not in dismissed
            for place in state.places
        )

    def answer(self, company: str, facings: Sequence[Facing], product_id: str, author: str) -> list[Labelling]:
        """Labels each facing. A product that the catalogue lacks is added."""
        boxes: dict[FrameRef, list[Box]] = defaultdict(list)
        for facing in facings:
            boxes[_frame(company, facing.camera, facing.frame_id)].append(facing.box)
        subjects = [Subject(company, self.library.frames.photo(frame), f"{frame.id}.jpg", frame) for frame in boxes]
        return [
            self.library.labellings.add(
                subject, [Label(box=box, product_id=product_id) for box in to_box_messages(as_boxes(own))], author
            )
            for subject, own in zip(subjects, boxes.values(), strict=True)
        ]

    def dismiss(self, company: str, facings: Sequence[Facing]) -> None:
        """For what is no product, or cannot be read. It is not asked about again while its track lasts."""
        for facing in facings:
            self.blobs.put(f"dismissed/{company}/{digest(facing.track_id)}", b"")

    def suspects(self, company: str, limit: int = 50) -> list[Suspect]:
        """Labels that are probably wrong, worst first."""
        if not (bundle := self.library.models.bundles().active).embedder:
            return []
        space = self.space_of(bundle.embedder)
        examples, crops = space.examples(company, MOST_JUDGED)
        if not crops:
            return []
        labelling_of, suspects = self._labellings(company), []
        whitening = space.whitening(company, bundle.dimensions)
        for misfit in find_misfits(examples.product_ids, examples.vectors, crops, whitening):
            source, position = examples.origins[misfit.row]
            for label in labelling_of(source).labels[position : position + 1]:
                # The index may be a moment behind the records.
                if label.product_id == examples.product_ids[misfit.row] and not label.checked:
                    suspects.append(Suspect(labelling_of(source), label, misfit.suggested, misfit.lead))
            if len(suspects) == limit:
                break
        return suspects

    def keep(self, company: str, label_id: str, author: str) -> None:
        self.library.labellings.keep(company, label_id, author)

    def nearest(self, company: str, camera: str, frame_id: str, box: Box, limit: int = 8) -> list[Example]:
        """Among the examples of the facing's candidates, best first."""
        frame, bundle = _frame(company, camera, frame_id), self.library.models.bundles().active
        pixels, space = decode_photo(self.library.frames.photo(frame), frame_id), self.space_of(bundle.embedder)
        vector = self.embedder_of(bundle.embedder).embed(pixels, fronts_of(as_boxes(box)))
        if not (candidates := space.search(company, frame.camera.store, vector).namings[0].candidates):
            return []
        examples, crops = space.examples(company, _EXAMPLES_COMPARED, [one.product_id for one in candidates])
        whitening = space.whitening(company, bundle.dimensions)
        scores = whitening.whitened(examples.vectors) @ whitening.whitened(vector)[0]
        labelling_of, nearest = self._labellings(company), []
        for row in np.argsort(-scores)[:limit].tolist():
            (source, position), name, score = examples.origins[row], examples.product_ids[row], float(scores[row])
            if row < crops:
                boxes = [label.box for label in labelling_of(source).labels[position : position + 1]]
                key = labelling_of(source).photo_key
                nearest += [
                    Example(name, key, (one.left, one.top, one.right, one.bottom), score, source) for one in boxes
                ]
            else:
                keys = self.library.catalog.find(company, source).pack_shot_keys[position : position + 1]
                nearest += [Example(name, key, None, score) for key in keys]
        return nearest

    def agreement(self, company: str) -> Agreement:
        """Over the photos that were labelled from pre-labels. Wherever it is shown, show `FLATTERY` too."""
        unchanged = labels = 0
        for labelling in self.library.labellings.all(company):
            if accepted := sum(label.origin == ORIGIN_ACCEPTED_PRE_LABEL for label in labelling.labels):
                unchanged, labels = unchanged + accepted, labels + len(labelling.labels)
        return Agreement(unchanged, labels)

    def _dismissed(self, company: str) -> set[str]:
        return {key.rpartition("/")[2] for key in self.blobs.keys(f"dismissed/{company}")}

    def _labellings(self, company: str) -> Callable[[str], Labelling]:
        """As search has indexed them."""
        return cache(lambda source: self.library.labellings.update_for(company, source).labelling)


def _frame(company: str, camera: str, frame_id: str) -> FrameRef:
    address = Address.parse(camera, company)
    if address.company != company:
        raise InputError(camera, f"not a camera of {company}")
    return FrameRef.parse(address, frame_id)
