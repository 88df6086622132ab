"""`make bench-accuracy`: the figures in the model card, and the ladder."""

import argparse
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from findings import real_findings, simulated_findings
from ladder import real_ladder, simulated_ladder
from measures import compare, crop_figures, detection_figures, match, naming_figures, run_on
from reviewing import labels_spent, shortlist
from steady_camera import reuse_accuracy

from shelfsight.app.recognizer import Recognizer
from shelfsight.core.arrays import Boxes
from shelfsight.core.recognition import Box
from shelfsight.detect.scan import LEAST_SCORE
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.showcase import render_showcase
from shelfsight.simulator.variety import ShelfVariety

# Training draws its shelves from seeds far from these.
_SEEDS = range(900_001, 900_009)


def simulated() -> Iterator[tuple[str, dict[str, float]]]:
    recognizer, variety = Recognizer(), ShelfVariety(Materials(), _SEEDS[0])
    shelves = [variety.render(1024, 768) for _ in range(100)]
    seen = [(recognizer.recognize(shelf.pixels, min_score=LEAST_SCORE), shelf) for shelf in shelves]
    yield "simulated products", detection_figures(compare((r.products, s.boxes, s.product_ids) for r, s in seen))
    yield "simulated gaps", _precision_and_recall([(result.gaps, shelf.gaps) for result, shelf in seen])
    yield "simulated obstructions", _precision_and_recall([(r.obstructions, s.obstructions) for r, s in seen])

    photos = []
    for seed in _SEEDS:
        showcase = render_showcase(seed, (2560, 1440), facings=150, families=40)
        with TemporaryDirectory() as folder:
            photo, catalog = showcase.save(Path(folder))
            products = Recognizer(catalog).recognize(photo).products
        photos.append((products, showcase.shelf.boxes, showcase.shelf.product_ids))
    yield "simulated look-alikes", naming_figures(compare(photos))


def real(data: Path) -> Iterator[tuple[str, dict[str, float]]]:
    for name in ("webmarket", "tobacco/test"):
        yield f"detect {name}", detection_figures(run_on(Recognizer(), data / name, LEAST_SCORE))
    yield "name crackers", naming_figures(run_on(Recognizer(data / "crackers/catalog"), data / "crackers"))
    for name in ("milk", "tobacco"):
        yield f"name {name}", naming_figures(run_on(Recognizer(labels=data / name / "labelled"), data / name / "test"))
    for name in ("grozi", "grocerystore"):
        yield f"crops {name}", crop_figures(data / name)


def _precision_and_recall(photos: Sequence[tuple[Sequence[Box], Boxes]]) -> dict[str, float]:
    hits = sum(position is not None for found, truth in photos for position in match(found, truth))
    return {
        "precision": hits / sum(len(found) for found, _ in photos),
        "recall": hits / sum(len(truth) for _, truth in photos),
    }


def main() -> None:
    data = Path(named) if (named := os.environ.get("SHELFSIGHT_DATA")) else None
    if not data:
        print("SHELFSIGHT_DATA is not set, so only rendered shelves are measured.")
    parts = {
        "photos": (simulated(), real(data) if data else ()),
        "reuse": (reuse_accuracy(),),
        "stores": (simulated_ladder(),),
        "review": (labels_spent(), shortlist(data)),
        "findings": (simulated_findings(), real_findings(data) if data else ()),
        "series": (real_ladder(data) if data else (),),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(parts), action="append")
    for part in parser.parse_args().only or parts:
        for name, figures in itertools.chain(*parts[part]):
            shown = (f"{key} {value if isinstance(value, int) else f'{value:.4f}'} " for key, value in figures.items())
            print(f"{name:40}", *shown, flush=True)


if __name__ == "__main__":
    main()
