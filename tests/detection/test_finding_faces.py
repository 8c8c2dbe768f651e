import queue
import shutil
import subprocess
import sys
import types

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from skimage import data

from benchmarks import detection
from lbpkit import FaceCropper, Resize, crop_faces, detect_faces
from lbpkit.detection import viola_jones

CASCADE = "haarcascade_frontalface_default.xml"
PORTRAIT = np.asarray(Image.fromarray(data.astronaut()).convert("L"))[:256, 100:356]


def overlap(box, other):
    sides = np.minimum(box[:2] + box[2:], other[:2] + other[2:]) - np.maximum(box[:2], other[:2])
    return sides.clip(0).prod() / max(box[2:].prod(), other[2:].prod())


@pytest.mark.parametrize(
    "image",
    [PORTRAIT, PORTRAIT / 255, PORTRAIT.astype(np.uint16) * 16],
    ids=["8-bit", "float", "12-bit"],
)
@pytest.mark.parametrize("detector", ["lbp", "viola-jones"])
def test_finds_the_face(image, detector):
    (crop,), (box,) = crop_faces(image, detector=detector)
    assert overlap(box, np.array([65, 77, 95, 95])) > 0.7
    assert_array_equal(crop, image[box[0] : box[0] + box[2], box[1] : box[1] + box[3]])


@pytest.mark.parametrize("angle", [-40, 20, 90, 130, 180, 270])
@pytest.mark.parametrize("dtype", ["u1", ">u2", "f2", "f8"])
def test_a_turned_face_is_cropped_upright(angle, dtype):
    turned = Image.fromarray(PORTRAIT).rotate(angle, Image.Resampling.BICUBIC, center=(125, 113))
    (crop,), (box,) = crop_faces(np.asarray(turned).astype(dtype))
    assert overlap(box, np.array([65, 77, 95, 95])) > 0.7
    pair = Resize((12, 12)).transform([crop.astype("u1"), crop_faces(PORTRAIT)[0][0]])
    assert np.corrcoef(pair.reshape(2, -1))[0, 1] > 0.85


def test_small_faces_in_twelve_megapixels():
    photo = np.asarray(Image.fromarray(data.brick()).resize((4000, 3000))).copy()
    for at in range(10):
        photo[270 * at :, 400 * at :][:256, :256] = PORTRAIT
    assert len(detect_faces(photo)) == 10
    assert not len(detect_faces(photo, min_size=140))


def test_an_upright_bystander_does_not_hide_a_sideways_face():
    photo = np.rot90(PORTRAIT).copy()
    photo[-100:, -100:] = Image.fromarray(PORTRAIT).resize((100, 100))
    assert (detect_faces(photo)[:, 2] > 70).tolist() == [True, False]


def test_one_large_face_reveals_the_small_ones_of_a_sideways_photo():
    photo = PORTRAIT.copy()
    photo[-75:, -75:] = Image.fromarray(PORTRAIT).resize((75, 75))
    assert len(detect_faces(np.rot90(photo))) == 2


@pytest.mark.parametrize("stray", [-9999, 1e6])
def test_a_lamp_or_a_stray_value_hides_no_face(stray):
    photo = PORTRAIT / 255
    photo[:30, :30] = stray
    assert len(detect_faces(photo)) == 1


def test_a_face_of_just_the_least_size_is_found():
    assert len(detect_faces(PORTRAIT, min_size=int(detect_faces(PORTRAIT)[0, 2]) + 3)) == 1


def test_more_neighbors_ask_for_more_evidence():
    grainy = PORTRAIT + np.random.default_rng(0).normal(0, 60, PORTRAIT.shape)
    assert [len(detect_faces(grainy, min_neighbors=each)) for each in (5, 10**6)] == [1, 0]


def test_most_faces_of_real_scenes_are_found(data_dir):
    scenes = detection.scenes_with_faces()
    hits = np.concatenate([detection.hits(detect_faces(photo), truth) for photo, truth in scenes])
    assert hits.sum() >= 0.88 * sum(len(truth) for _, truth in scenes)
    assert (~hits).sum() <= 15


@pytest.mark.parametrize("detector", ["lbp", "viola-jones"])
def test_boxes_of_a_large_photo_are_in_its_pixels_and_largest_first(detector):
    photo = np.full((2000, 2600), 128, np.uint8)
    photo[:512, :512] = Image.fromarray(PORTRAIT).resize((512, 512))
    photo[700:1724, 1200:2224] = Image.fromarray(PORTRAIT).resize((1024, 1024))
    large, small = detect_faces(photo, detector=detector)
    assert overlap(large, np.array([960, 1508, 380, 380])) > 0.7
    assert overlap(small, np.array([130, 154, 190, 190])) > 0.7


def test_finds_the_boxes_of_real_photos(data_dir):
    photos, listed = detection.lfw_photos()
    overlaps = [
        max((overlap(box, truth) for box in detect_faces(photo)), default=0)
        for photo, truth in zip(photos[:100], listed, strict=False)
    ]
    assert np.quantile(overlaps, 0.05) > 0.7


def test_jitter_differs_between_images_but_not_with_their_order():
    batch = [PORTRAIT, PORTRAIT[:, ::-1]]
    cropper = FaceCropper(jitter=0.1, n_jobs=2)
    moved, still = cropper.transform(batch), FaceCropper().transform(batch)
    for one, other, unmoved in zip(moved, cropper.transform(batch[::-1])[::-1], still, strict=True):
        assert_array_equal(one, other)
        assert one.shape == unmoved.shape
        assert not np.array_equal(one, unmoved)


def test_a_photo_with_no_face_is_named(tmp_path):
    Image.fromarray(data.brick()[:99, :99]).save(path := tmp_path / "wall.png")
    with pytest.raises(ValueError, match=r"wall\.png.*No face"):
        FaceCropper().transform([PORTRAIT, path])
    assert FaceCropper(on_missing="whole").transform([path]).shape == (1, 99, 99)


@pytest.mark.parametrize(
    "cv2", [None, types.SimpleNamespace(__version__="5.0.0")], ids=["none", "plain 5"]
)
def test_says_what_to_install(monkeypatch, cv2):
    monkeypatch.setitem(sys.modules, "cv2", cv2)
    with pytest.raises(ImportError, match="pip install"):
        detect_faces(PORTRAIT, detector="viola-jones")
    assert len(detect_faces(PORTRAIT)) == 1


def test_opencvs_cascade_is_read_from_memory_and_checked(monkeypatch, tmp_path):
    cv2 = pytest.importorskip("cv2")
    folder = shutil.copytree(
        cv2.data.haarcascades, tmp_path / "Zoë", ignore=lambda _, names: set(names) - {CASCADE}
    )
    monkeypatch.setattr(cv2.data, "haarcascades", str(folder))
    monkeypatch.setattr(viola_jones, "_idle_cascades", queue.SimpleQueue())
    assert len(detect_faces(PORTRAIT, detector="viola-jones")) == 1
    (folder / CASCADE).write_text("<?xml version='1.0'?><opencv_storage>")
    monkeypatch.setattr(viola_jones, "_idle_cascades", queue.SimpleQueue())
    with pytest.raises(OSError, match="cannot load"):
        detect_faces(PORTRAIT, detector="viola-jones")


def test_the_first_detections_can_come_from_two_threads():
    cropper = "lbpkit.FaceCropper(on_missing='whole', detector='viola-jones', n_jobs=2)"
    code = f"import lbpkit; {cropper}.transform([[[0] * 30] * 30] * 2)"
    subprocess.run([sys.executable, "-c", code], check=True)
