"""Names for the arrays that cross module boundaries."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Pixels: TypeAlias = Array
"""An upright picture: height x width x 3, uint8, RGB."""

Boxes: TypeAlias = Array
"""n x 4, float32: left, top, right and bottom, in pixels."""

Vectors: TypeAlias = Array
"""n x d, float32, each row of unit length."""
