"""Decodes a JPEG and cuts its crops on a torch device, by the same plan as the CPU."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torchcodec.decoders import decode_jpeg

from shelfsight.vision.crop_plan import pixel_bounds, resizing_steps


def decode(jpeg: bytes, device: torch.device) -> Tensor:
    """1 x 3 x height x width, from 0 to 255. Raises RuntimeError for a file that this decoder cannot read."""
    return torch.as_tensor(decode_jpeg(jpeg, device=device))[None].float()


def cut_crops(picture: Tensor, boxes: Iterable[Sequence[float]], width: int, height: int) -> Tensor:
    """Each box stretched to one size: n x height x width x 3 of uint8."""
    crops = []
    for box in boxes:
        left, top, right, bottom = pixel_bounds(box, picture.shape[3], picture.shape[2])
        crop = picture[:, :, top:bottom, left:right]
        for size in resizing_steps(right - left, bottom - top, width, height):
            crop = functional.interpolate(crop, size[::-1], mode="bilinear")
        crops.append(crop)
    return torch.cat(crops).round_().to(torch.uint8).permute(0, 2, 3, 1).contiguous()
