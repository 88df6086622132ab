"""`shelfsight train embedder`, from photos to a checked ONNX file."""

from collections import defaultdict
from random import Random

import numpy as np
import torch

from shelfsight.core.errors import InputError, OnError
from shelfsight.core.geometry import whole_box
from shelfsight.core.products import product_key
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.products import invent_family
from shelfsight.simulator.views import pack_shot
from shelfsight.training import sources
from shelfsight.training.embedder.network import HALF_SIZE, EmbedderNetwork
from shelfsight.training.embedder.objective import EmbedderObjective
from shelfsight.training.embedder.samples import EmbedderBatches, RealCrops, View
from shelfsight.training.embedder.teachers import own_vectors, teacher_vectors
from shelfsight.training.export import export, read_weights
from shelfsight.training.inference import describe
from shelfsight.training.long_tail.head import Head
from shelfsight.training.long_tail.stages import Stages, sub_class_counts
from shelfsight.training.loop import fit
from shelfsight.training.options import EmbedderOptions
from shelfsight.vision.catalog import find_pack_shots
from shelfsight.vision.crops import cut, resized

_KIND = "embedder"


def train_embedder(options: EmbedderOptions, on_error: OnError) -> None:
    network, metadata = fit_embedder(options, on_error)
    side_px = int(metadata["side_px"])
    rng = Random(options.seed)
    family = invent_family(rng, Materials(), flavours=5)
    samples = np.stack([resized(cut(*pack_shot(product, side_px, rng)), side_px, side_px) for product in family])
    export(
        network,
        options.out,
        samples=(samples[:2], samples[2:]),
        names=("crops", ("vectors",)),
        free_axes=(0,),
        metadata=metadata,
    )
    options.checkpoint.unlink()


def fit_embedder(options: EmbedderOptions, on_error: OnError) -> tuple[EmbedderNetwork, dict[str, str]]:
    """The trained network, and the metadata to store with it."""
    torch.manual_seed(options.seed)
    if options.start_from:
        weights, metadata = read_weights(options.start_from, _KIND)
    else:
        weights, metadata = {}, {"kind": _KIND, "backbone": str(options.backbone), "side_px": str(options.side_px)}
    side_px = int(metadata["side_px"])
    network = EmbedderNetwork(metadata["backbone"], side_px, pretrained=not weights)
    network.load_state_dict(weights, strict=False)

    real = _real_crops(options, on_error)
    crops = [cut(*view) for view in real.views]
    if options.strategy and len(real.named) < 2:
        raise InputError("--strategy", "needs crops of two products or more, from --catalog or --labels")
    if options.start_from:
        taught = own_vectors(crops, network, side_px) if crops else np.zeros((0, HALF_SIZE), np.float32)
    elif len(crops) >= HALF_SIZE:
        taught = teacher_vectors(crops, options.teacher, network.descriptor, side_px)
    else:
        cause = f"needs at least {HALF_SIZE} real crops from --catalog, --labels or --unlabelled, and has {len(crops)}"
        raise InputError("--backbone", cause)
    materials = sources.load_materials(options.artwork, options.fonts, (), on_error)
    stages = None
    if options.strategy:
        counts = sub_class_counts(
            options.strategy,
            real.labels,
            lambda: describe(network, [crops[at] for at in real.labelled], side_px, "Clustering")[:, :HALF_SIZE],
        )
        stages = Stages(Head(HALF_SIZE, counts, options.strategy), options.strategy, real.labels, options.steps)
    batches = EmbedderBatches(
        materials, real, taught, options.batch_size, side_px, options.labelled_share, options.strategy
    )
    fit(EmbedderObjective(network, stages), batches, options, data_id=stages.data_id if stages else "")
    return network, metadata


def _real_crops(options: EmbedderOptions, on_error: OnError) -> RealCrops:
    views: list[View] = []
    named: dict[str, list[int]] = defaultdict(list)
    unnamed: list[list[int]] = []

    def keep(view: View) -> int:
        views.append(view)
        return len(views) - 1

    shots = [shot for catalog in options.catalogs for shot in find_pack_shots(catalog, on_error)]
    if options.catalogs and not shots:
        raise InputError(options.catalogs[0], "no photos in this folder")
    for shot in sources.tracked(shots, "Reading the catalogue"):
        try:
            pixels = shot.read()
        except InputError as error:
            on_error(error)
            continue
        named[product_key(shot.product_id)].append(keep(sources.view_of(pixels, whole_box(pixels)[0])))
    for pixels, photo in sources.read_labelled(options.labels, on_error):
        for product_id, box in zip(photo.product_ids, photo.boxes, strict=True):
            named[product_key(product_id)].append(keep(sources.view_of(pixels, box)))
    if options.unlabelled:
        detector = sources.load_detector(options.detector)
        for pixels in sources.read_photos(options.unlabelled, "Finding products", on_error):
            unnamed.append(
                [keep(sources.view_of(pixels, box)) for box in sources.clearest_boxes(detector.detect(pixels))]
            )
    return RealCrops(views, list(named.values()), [positions for positions in unnamed if positions])
