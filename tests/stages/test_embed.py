import numpy as np
import pytest
from tiny_models import colour_grid

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.core.errors import InputError
from shelfsight.core.geometry import as_boxes
from shelfsight.core.models import SHIPPED_DETECTOR, SHIPPED_EMBEDDER
from shelfsight.embed.embedder import Embedder


def test_a_vector_does_not_depend_on_its_batch(shop):
    embedder = Embedder(OnnxInference(SHIPPED_EMBEDDER))

    vectors = embedder.embed(shop.truth.pixels, shop.truth.boxes)

    assert vectors.shape == (len(shop.truth.boxes), 512)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(embedder.embed(shop.truth.pixels, shop.truth.boxes[20:21])[0], vectors[20], atol=1e-4)


@pytest.mark.parametrize("batch", ["any", 1, 2])
def test_a_users_model_gets_imagenet_normalised_planes(tmp_path, batch):
    embedder = Embedder(OnnxInference(colour_grid(tmp_path / "grid.onnx", batch)))
    red = np.full((20, 20, 3), (255, 116, 104), np.uint8)

    vectors = embedder.embed(red, as_boxes([[0, 0, 9, 9]] * 3))

    np.testing.assert_allclose(vectors, [[1 / 8] * 64 + [0] * 128] * 3, atol=1e-3)


def test_a_detector_is_not_taken_for_an_embedder():
    with pytest.raises(InputError, match="not an embedder"):
        Embedder(OnnxInference(SHIPPED_DETECTOR))
