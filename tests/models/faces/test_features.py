import numpy as np
import pytest
from people import photo

from lbpkit import Resize
from lbpkit.models.faces.crops import from_brightness, to_faces
from lbpkit.models.faces.features import describe


def test_a_mirror_image_has_the_same_histograms(level):
    face = to_faces(photo(0, 0)[None])[0]
    np.testing.assert_allclose(describe(face[:, ::-1]), describe(face), atol=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (40, 200), (256, 97)])
def test_small_crops_are_resized_as_large_ones_are(shape):
    crop = np.random.default_rng(0).random((1, *shape), np.float32)
    expected = from_brightness(Resize((96, 96)).transform(crop))
    assert np.abs(to_faces(crop) - expected.astype(int)).max() <= 1
