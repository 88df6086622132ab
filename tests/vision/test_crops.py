import numpy as np
import torch
from PIL import Image

from shelfsight.adapters.gpu import crops as on_device
from shelfsight.core.geometry import as_boxes
from shelfsight.vision.crops import cut_crops
from shelfsight.vision.photos import read_photo


def test_torch_cuts_the_same_crops_as_opencv(shop):
    awkward = as_boxes([[-9, -9, 5000, 5000], [3.5, 4.5, 3.5, 4.5], [0, 7, 1501, 30], [1599.7, 999.7, 1700, 1100]])
    boxes = np.vstack([shop.truth.boxes[:8], awkward])
    picture = on_device.decode(shop.photo.read_bytes(), torch.device("cpu"))

    crops = on_device.cut_crops(picture, boxes.tolist(), 168, 96).numpy()

    assert np.abs(crops.astype(int) - cut_crops(read_photo(shop.photo), boxes, 168, 96)).max() <= 2


def test_the_fast_decoder_gives_pillows_pixels(shop):
    np.testing.assert_array_equal(read_photo(shop.photo), Image.open(shop.photo))
