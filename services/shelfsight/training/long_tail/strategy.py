"""How a run deals with rare classes, written as words joined by `+`. Free of torch."""

from dataclasses import dataclass, fields

from shelfsight.core.errors import InputError

DEFAULT_STRATEGY = "modern"
_SHORTHANDS = {
    "modern": "logit-adjusted+sqrt-resample+cosine+mixup",
    "relabel-tuned": "relabel+resample+warm-up+fixed",
}
_LOSSES = ("cross-entropy", "focal", "logit-adjusted", "sub-centre-arcface")
_SAMPLING_POWERS = {"resample": 0.0, "sqrt-resample": 0.5}
_SWITCHES = ("reweight", "cosine", "mixup")


@dataclass(frozen=True)
class Relabelling:
    """With every field false, this is the paper's form, with counts by size."""

    counts_by_clustering: bool = False
    warm_up: bool = False
    normalised: bool = False
    fixed: bool = False
    clusters: bool = False
    balanced_mapper: bool = False


@dataclass(frozen=True)
class Strategy:
    """A class is drawn in proportion to its size raised to `sampling_power`."""

    loss: str = _LOSSES[0]
    sampling_power: float = 1.0
    reweight: bool = False
    cosine: bool = False
    mixup: bool = False
    relabelling: Relabelling | None = None


def parse_strategy(text: str) -> Strategy:
    """
    >>> strategy = parse_strategy("focal+resample+relabel+warm-up")
    >>> strategy.loss, strategy.sampling_power, strategy.relabelling.warm_up, strategy.relabelling.clusters
    ('focal', 0.0, True, False)
    """
    words = {
        word for part in text.lower().split("+") for word in _SHORTHANDS.get(part.strip(), part.strip()).split("+")
    }
    variants = [field.name.replace("_", "-") for field in fields(Relabelling)]
    known = [*_SHORTHANDS, *_LOSSES, *_SAMPLING_POWERS, *_SWITCHES, "relabel", *variants]
    if unknown := words.difference(known):
        raise InputError("--strategy", f"'{min(unknown)}' is not one of: {', '.join(known)}")
    for rivals in (_LOSSES, _SAMPLING_POWERS, ("mixup", "relabel")):
        if len(clash := sorted(words.intersection(rivals))) > 1:
            raise InputError("--strategy", f"{' and '.join(clash)} cannot be combined")
    if "relabel" not in words and (stray := words.intersection(variants)):
        raise InputError("--strategy", f"{min(stray)} is a variant of relabelling; write relabel+{min(stray)}")
    return Strategy(
        loss=next((loss for loss in _LOSSES if loss in words), Strategy.loss),
        sampling_power=next((power for word, power in _SAMPLING_POWERS.items() if word in words), 1.0),
        relabelling=Relabelling(*(variant in words for variant in variants)) if "relabel" in words else None,
        **{switch: switch in words for switch in _SWITCHES},
    )
