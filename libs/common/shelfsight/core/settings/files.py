"""Reads YAML files that people type."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from shelfsight.core.errors import InputError


class _TextLoader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """PyYAML would silently keep the last of two entries with one name."""
        met = set()
        for key, _ in node.value:
            if str(key.value) in met:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            met.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: yaml.ScalarNode) -> str:
        text = super().construct_scalar(node)
        if any("\ud800" <= character <= "\udfff" for character in text):
            raise yaml.MarkedYAMLError(problem="an escape gives half a character", problem_mark=node.start_mark)
        return text


def read_yaml_mapping(path: Path) -> dict[str, object]:
    """Every value comes as text, so that `007`, `no` and `08:00` stay as they were typed."""
    try:
        document = yaml.load(path.read_bytes(), _TextLoader) or {}
    except OSError as error:
        raise InputError(path, str(error.strerror).lower()) from error
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a password.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(path, f"not valid YAML{line}: {error.problem}") from None
    except yaml.YAMLError:
        raise InputError(path, "not YAML text; save it as UTF-8") from None
    if not isinstance(document, dict):
        raise InputError(path, "expected lines of `name: value`")
    return document


def describe_faults(error: ValidationError) -> str:
    """Each with its place, and without its value, which may be a secret."""
    faults = []
    for fault in error.errors():
        reason = "no such setting" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        faults.append(": ".join(filter(None, [".".join(map(str, fault["loc"])), reason])))
    return "; ".join(faults)
