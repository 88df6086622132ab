"""Chooses how a model runs inside this process."""

import os
from pathlib import Path

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.adapters.openvino_inference import OpenVinoInference
from shelfsight.core.models import Precision, read_model, runs_in_half
from shelfsight.core.ports import Inference

_MOST_WORKERS = 8
_PROCESSOR = Path("/proc/cpuinfo")


def workers() -> int:
    return min(_MOST_WORKERS, os.cpu_count() or 1)


def can_run_bfloat16() -> bool:
    # OpenVINO aborts the process under a preloaded allocator, such as tcmalloc.
    if "alloc" in os.environ.get("LD_PRELOAD", ""):
        return False
    return _PROCESSOR.exists() and "avx512_bf16" in _PROCESSOR.read_text()


def load_model(path: Path, precision: Precision, callers: int = 1, *, content: bytes | None = None) -> Inference:
    """Each of several `callers` gets one core, and a single one gets them all. With `content`, `path` is a name."""
    content = content or read_model(path)
    if can_run_bfloat16() and runs_in_half(content, precision):
        return OpenVinoInference(path, content, callers)
    return OnnxInference(path, threads=int(callers > 1), content=content)
