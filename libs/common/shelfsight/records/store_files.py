"""Stores as the YAML that people write."""

import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo

import yaml
from pydantic import Field, TypeAdapter, ValidationError

from shelfsight.core.errors import InputError
from shelfsight.core.names import Address, clean_name
from shelfsight.core.settings.files import describe_faults, read_yaml_mapping
from shelfsight.core.settings.section import Section, Share
from shelfsight.core.times import to_ms, to_text, to_timestamp
from shelfsight.v1.records_pb2 import OpeningSpan, ShelfOutline, Store

_Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_DAYS = get_args(_Day)
_DAY_MINUTES = 24 * 60
_CLOCK = r"([01]?\d|2[0-3]|24(?=[:.]00))[:.]([0-5]\d)"
_SPAN = re.compile(rf"\s*{_CLOCK}\s*[-\u2013]\s*{_CLOCK}\s*")


class _Outline(Section):
    shelf: str
    camera: str
    since: datetime | None = None
    polygon: Annotated[list[tuple[Share, Share]], Field(min_length=3, max_length=200)] | None = None


class _Store(Section):
    time_zone: ZoneInfo = ZoneInfo("UTC")
    opening_hours: dict[_Day | Literal["daily"], str] = Field(default_factory=dict)
    shelves: list[_Outline] = Field(default_factory=list)


def read_stores(path: Path) -> list[Store]:
    try:
        described = TypeAdapter(dict[str, _Store]).validate_python(read_yaml_mapping(path))
    except ValidationError as error:
        raise InputError(path, describe_faults(error)) from None
    if not described:
        raise InputError(path, "it describes no store")
    try:
        return [_to_record(name, store) for name, store in described.items()]
    except InputError as error:
        raise InputError(path, str(error)) from error


def stores_as_yaml(stores: Iterable[Store]) -> str:
    document = {store.id: _to_document(store) for store in stores}
    return yaml.safe_dump(document, allow_unicode=True, sort_keys=False, default_flow_style=None, width=120)


def _to_record(name: str, described: _Store) -> Store:
    if name.count("/") > 1:
        raise InputError(name, "expected store or company/store")
    store = Store(id=Address.parse(f"{name}/-").store_id, time_zone=described.time_zone.key)
    for number, day in enumerate(_DAYS):
        hours = described.opening_hours.get(day, described.opening_hours.get("daily", "closed"))
        store.opening_hours.extend(_spans(hours, number * _DAY_MINUTES))
    if described.opening_hours and not store.opening_hours:
        raise InputError(name, "it is closed on every day")
    for outline in described.shelves:
        since = outline.since and outline.since.replace(tzinfo=outline.since.tzinfo or described.time_zone)
        record = ShelfOutline(shelf=clean_name(outline.shelf), camera=clean_name(outline.camera))
        record.since.CopyFrom(to_timestamp(to_ms(since) if since else 0))
        record.polygon.extend(share for point in outline.polygon or () for share in point)
        if any(other.shelf == record.shelf and other.since == record.since for other in store.outlines):
            raise InputError(name, f"the shelf {record.shelf} is listed twice with the same `since`")
        store.outlines.append(record)
    return store


def _spans(hours: str, midnight: int) -> Iterable[OpeningSpan]:
    for text in [] if hours.strip().lower() == "closed" else hours.split(","):
        match = _SPAN.fullmatch(text)
        if not match:
            raise InputError(hours, "expected hours such as 08:00-22:00, or closed")
        opens, closes = (int(match[group]) * 60 + int(match[group + 1]) for group in (1, 3))
        yield OpeningSpan(opens=midnight + opens, closes=midnight + closes + _DAY_MINUTES * (closes <= opens))


def _to_document(store: Store) -> dict[str, Any]:
    hours: dict[str, list[str]] = {}
    for span in store.opening_hours:
        clocks = (f"{minute // 60 % 24:02}:{minute % 60:02}" for minute in (span.opens, span.closes))
        hours.setdefault(_DAYS[span.opens // _DAY_MINUTES % 7], []).append("-".join(clocks))
    shelves = []
    for outline in store.outlines:
        points = [list(point) for point in zip(outline.polygon[::2], outline.polygon[1::2], strict=True)]
        since = to_ms(outline.since) and to_text(outline.since)
        fields = {"shelf": outline.shelf, "camera": outline.camera, "since": since, "polygon": points}
        shelves.append({name: value for name, value in fields.items() if value})
    opening_hours = {day: ", ".join(spans) for day, spans in hours.items()}
    return {"time_zone": store.time_zone or "UTC", "opening_hours": opening_hours, "shelves": shelves}
