"""What every label format is read into, before it is matched with a photo."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from json import JSONDecodeError
from pathlib import Path
from typing import TypeAlias
from xml.etree.ElementTree import ParseError

import numpy as np
import yaml
from numpy.typing import ArrayLike

from shelfsight.core.errors import InputError, OnError

Label: TypeAlias = tuple[str, Sequence[float]]
"""A product id, and left, top, right and bottom."""


@dataclass(frozen=True)
class Annotation:
    """One photo's labels, as `source` gives them.

    `photo` is the photo itself, or the names that it may go by, likeliest first. Boxes are pixels of a
    picture of the declared `size`, or shares of the upright photo if `in_shares`.
    """

    source: Path
    photo: Path | tuple[str, ...]
    labels: list[Label]
    size: tuple[float, float] | None = None
    in_shares: bool = False


@contextmanager
def reporting_faults(source: Path, place: str, on_error: OnError) -> Iterator[None]:
    """Report what goes wrong with one part of a label file, and carry on after it."""
    prefix = f"{place}: " if place else ""
    try:
        yield
    except InputError as error:
        on_error(error)
    except UnicodeDecodeError:
        on_error(InputError(source, "not UTF-8 text; save it again as UTF-8"))
    except KeyError as error:
        on_error(InputError(source, f"{prefix}{error} is missing"))
    except OSError as error:
        on_error(InputError(source, str(error.strerror).lower()))
    except (JSONDecodeError, ParseError, yaml.YAMLError) as error:
        on_error(InputError(source, f"not valid {source.suffix[1:].upper()} ({' '.join(str(error).split())})"))
    except (ValueError, LookupError) as error:
        on_error(InputError(source, f"{prefix}{error}"))
    except (TypeError, AttributeError, RecursionError, OverflowError) as error:
        on_error(InputError(source, f"{prefix}not laid out as this format requires ({error})"))


def declared_size(width: str | float | None, height: str | float | None) -> tuple[float, float] | None:
    """Some tools write 0 for a size that they do not know."""
    size = float(width or 0), float(height or 0)
    return size if min(size) > 0 else None


def around(points: ArrayLike) -> list[float]:
    """The box around a polygon, given as pairs or as one flat list."""
    pairs = np.asarray(points, float).reshape(-1, 2)
    return [*pairs.min(0), *pairs.max(0)]


def around_rotated(box: Sequence[float], degrees: float, pivot: tuple[float, float]) -> list[float]:
    """The upright box around one turned clockwise.

    >>> [round(edge) for edge in around_rotated((10, 10, 30, 15), 90, pivot=(10, 10))]
    [5, 10, 10, 30]
    """
    left, top, right, bottom = box
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) - pivot
    return around(corners @ np.array([[cos, sin], [-sin, cos]]) + pivot)
