"""`shelfsight train embedder`, from photos to a checked ONNX file."""

from dataclasses import replace
from random import Random

import numpy as np
import torch

from shelfsight.core.arrays import Pixels, Vectors
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.vectors import unit
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.products import invent_family
from shelfsight.simulator.views import pack_shot
from shelfsight.training import sources
from shelfsight.training.backbone import freeze_early_layers
from shelfsight.training.embedder.companions import Companions
from shelfsight.training.embedder.network import HALF_SIZE, EmbedderNetwork
from shelfsight.training.embedder.objective import EmbedderObjective, ProductTable
from shelfsight.training.embedder.real_crops import RealCrops, Records, read_real_crops
from shelfsight.training.embedder.retrieval import Retrieval, hold_out
from shelfsight.training.embedder.samples import EmbedderBatches
from shelfsight.training.embedder.teachers import teacher_vectors
from shelfsight.training.export import export, read_weights
from shelfsight.training.inference import describe
from shelfsight.training.long_tail.head import Head
from shelfsight.training.long_tail.stages import Stages, sub_class_counts
from shelfsight.training.loop import fit
from shelfsight.training.options import USUAL_SIDE_PX, Batches, EmbedderOptions
from shelfsight.vision.crops import cut, resized

_KIND = "embedder"


def train_embedder(options: EmbedderOptions, on_error: OnError, records: Records | None = None) -> list[Retrieval]:
    """Returns how the model that it is to replace, and the new one, do on what was held out."""
    held = hold_out(read_real_crops(options, records, on_error), options.held_out_share)
    _check(options, held.training)
    tested = [cut(*crop.view) for crop in held.labelled] if len(held.training.labels) < len(held.labelled) else []
    old = sources.embed_crops(options.old_model, tested)
    pretrained = options.out.with_name(options.out.name + ".pretrained")
    if options.pretrain:
        first = replace(options, out=pretrained, steps=options.pretrain_steps, batches=Batches.CONFUSABLE)
        first = replace(first, catalogs=options.pretrain, labels=(), companies=(), pretrain=(), held_out_share=0)
        if not pretrained.exists():
            train_embedder(first, on_error)
        options = replace(options, start_from=pretrained, learning_rate=options.learning_rate / 3)
    network, metadata = fit_embedder(options, held.training, on_error)
    if options.start_from:
        average_with(network, read_weights(options.start_from, _KIND)[0])
    _export(network, metadata, options)
    options.checkpoint.unlink()
    pretrained.unlink(missing_ok=True)
    return held.retrievals(old, sources.embed_crops(options.out, tested)) if tested else []


def fit_embedder(
    options: EmbedderOptions, real: RealCrops, on_error: OnError
) -> tuple[EmbedderNetwork, dict[str, str]]:
    """The trained network, and the metadata to store with it."""
    torch.manual_seed(options.seed)
    network, metadata = _starting_network(options)
    side_px, crops = int(metadata["side_px"]), [cut(*crop.view) for crop in real.crops]
    vectors = describe(network, crops, side_px, "Asking the model").numpy() if crops else np.zeros((0, 2 * HALF_SIZE))
    taught = _general_targets(options, network, crops, vectors, side_px)
    materials = sources.load_materials(options.artwork, options.fonts, (), on_error)
    stages = table = companions = None
    if options.strategy:
        counts = sub_class_counts(
            options.strategy, real.labels, lambda: torch.tensor(vectors[real.labelled, :HALF_SIZE])
        )
        stages = Stages(Head(HALF_SIZE, counts, options.strategy), options.strategy, real.labels, options.steps)
    elif real.named:
        means = unit(np.stack([vectors[own].mean(0) for own in real.named]))
        companions = Companions(list(real.products), means, options.batches)
        table = ProductTable(means, [product.company for product in real.products])
    batches = EmbedderBatches(
        materials, real, companions, taught, options.batch_size, side_px, options.labelled_share, options.strategy
    )
    objective = EmbedderObjective(network, table, stages, table_only=options.labelled_share == 1)
    fit(objective, batches, options, data_id=stages.data_id if stages else str(len(real.crops)))
    return network, metadata


def average_with(network: EmbedderNetwork, start: dict[str, torch.Tensor]) -> None:
    """Half-way back to where fine-tuning began, a network does better on new photos than at either end."""
    for name, weight in network.state_dict().items():
        if name in start and weight.is_floating_point():
            weight.lerp_(start[name].to(weight.dtype), 0.5)


def _check(options: EmbedderOptions, real: RealCrops) -> None:
    if len(real.named) < 2 and (options.strategy or options.labelled_share == 1):
        option = "--strategy" if options.strategy else "--recipe published"
        raise InputError(option, "needs crops of two products or more, from --catalog, --labels or --company")


def _starting_network(options: EmbedderOptions) -> tuple[EmbedderNetwork, dict[str, str]]:
    if options.start_from:
        weights, metadata = read_weights(options.start_from, _KIND)
    else:
        weights, metadata = {}, {"kind": _KIND, "backbone": str(options.backbone), "side_px": str(USUAL_SIDE_PX)}
    side_px = options.side_px or int(metadata["side_px"])
    network = EmbedderNetwork(metadata["backbone"], side_px, pretrained=not weights)
    try:
        network.load_state_dict(weights, strict=False)
    except RuntimeError:
        raise InputError(
            "--crop-size", f"this backbone was trained at {metadata['side_px']}, and takes no other"
        ) from None
    if weights:
        freeze_early_layers(network.descriptor, side_px)
    return network, metadata | {"side_px": str(side_px)}


def _general_targets(
    options: EmbedderOptions, network: EmbedderNetwork, crops: list[Pixels], vectors: Vectors, side_px: int
) -> Vectors:
    """A trained embedder's general half is held in place. A new one learns from a teacher."""
    if options.start_from or options.labelled_share == 1:
        return unit(vectors[:, HALF_SIZE:]).astype(np.float32)
    if len(crops) < HALF_SIZE:
        cause = f"needs at least {HALF_SIZE} real crops from --catalog, --labels or --unlabelled, and has {len(crops)}"
        raise InputError("--backbone", cause)
    return teacher_vectors(crops, options.teacher, network.descriptor, side_px)


def _export(network: EmbedderNetwork, metadata: dict[str, str], options: EmbedderOptions) -> None:
    side_px, rng = int(metadata["side_px"]), Random(options.seed)
    family = invent_family(rng, Materials(), flavours=5)
    samples = np.stack([resized(cut(*pack_shot(product, side_px, rng)), side_px, side_px) for product in family])
    names = "crops", ("vectors",)
    export(network, options.out, samples=(samples[:2], samples[2:]), names=names, free_axes=(0,), metadata=metadata)
