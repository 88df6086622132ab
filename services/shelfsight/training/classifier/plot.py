"""Each class's accuracy beside its number of training photos."""

import warnings
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from shelfsight.training.classifier.accuracy import Accuracy, percent

_HEAD_COLOUR, _TAIL_COLOUR = "#0072b2", "#e69f00"
_MOST_NAMED_CLASSES = 100
_LONGEST_NAME = 30


def plot_accuracy(accuracy: Accuracy, path: Path) -> None:
    classes = accuracy.classes
    rows = range(len(classes))
    colours = [_HEAD_COLOUR if one.in_head else _TAIL_COLOUR for one in classes]
    figure = Figure((9, 1.9 + 0.25 * min(len(classes), _MOST_NAMED_CLASSES)), layout="constrained")
    figure.suptitle(f"Balanced accuracy {percent(accuracy.balanced)}")
    sizes, scores = figure.subplots(1, 2, sharey=True, width_ratios=(1, 2))
    size_bars = sizes.barh(rows, [one.trained_on for one in classes], color=colours)
    score_bars = scores.barh(rows, [one.accuracy or 0 for one in classes], color=colours)
    sizes.set(xlabel="Training photos", xlim=(0, 1.25 * classes[0].trained_on), ylim=(len(classes) - 0.4, -0.6))
    scores.set(xlabel="Accuracy on test photos", xlim=(0, 1.25), xticks=(0, 0.25, 0.5, 0.75, 1))
    scores.xaxis.set_major_formatter(PercentFormatter(1))
    for axes in (sizes, scores):
        axes.spines[["top", "right"]].set_visible(False)
    if len(classes) <= _MOST_NAMED_CLASSES:
        sizes.set_yticks(rows, [_shortened(one.name) for one in classes], parse_math=False)
        sizes.bar_label(size_bars, padding=3)
        labels = [percent(one.accuracy) + (f" of {one.tested_on}" if one.tested_on else "") for one in classes]
        scores.bar_label(score_bars, labels, padding=3)
    else:
        sizes.set_ylabel("Classes, largest first")
    groups = (("Head", accuracy.head, _HEAD_COLOUR), ("Tail", accuracy.tail, _TAIL_COLOUR))
    keys = [Patch(color=colour, label=f"{name} {percent(share)}") for name, share, colour in groups]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
    # A letter that the font lacks is drawn as a box. The printed table has the name in full.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path, dpi=110)


def _shortened(name: str) -> str:
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
