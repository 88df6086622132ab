"""The JSON that several routes take or give. Times are milliseconds since 1970."""

from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, Field, StringConstraints

from shelfsight.core.recognition import Box
from shelfsight.core.times import to_ms
from shelfsight.query.findings.wording import kind_name
from shelfsight.v1 import recognition_pb2
from shelfsight.v1.findings_pb2 import Finding, Resolution
from shelfsight.v1.shelf_pb2 import Quality

Json: TypeAlias = dict[str, Any]

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
_Edge = Annotated[int, Field(ge=0, le=2**20)]
Corners = tuple[_Edge, _Edge, _Edge, _Edge]
CornersInQuery = Annotated[Corners, BeforeValidator(lambda texts: texts[0].split(","))]


def corners(box: recognition_pb2.Box) -> Box:
    return box.left, box.top, box.right, box.bottom


def box_message(box: Box) -> recognition_pb2.Box:
    return recognition_pb2.Box(left=box[0], top=box[1], right=box[2], bottom=box[3])


def _word_of(enum_name: str, prefix: str) -> str:
    """
    >>> _word_of("QUALITY_BLOWN_OUT", "QUALITY")
    'blown out'
    """
    return enum_name.removeprefix(f"{prefix}_").replace("_", " ").lower()


def quality_name(quality: Quality.ValueType) -> str:
    return _word_of(Quality.Name(quality), "QUALITY")


def finding_json(finding: Finding) -> Json:
    plain = ("id", "shelf", "camera", "title", "detail", "frame_id", "width", "height", "closed_by", "note")
    return {name: getattr(finding, name) for name in plain} | {
        "kind": kind_name(finding.kind),
        "boxes": [corners(box) for box in finding.boxes],
        "opened_ms": to_ms(finding.opened_at),
        "closed_ms": to_ms(finding.closed_at),
        "resolution": _word_of(Resolution.Name(finding.resolution), "RESOLUTION") if finding.resolution else None,
    }
