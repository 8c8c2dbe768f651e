import errno
import hashlib
import json
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from people import photos

from lbpkit import FaceRecognizer, load, save
from lbpkit.models.faces import embedding, stored

#: FaceRecognizer().fit(*photos(range(3), range(2))), as version 1 saved it. Never write it anew.
VERSION_1 = Path(__file__).with_name("version-1.gallery")
PROBES, TRUTH = photos(range(3), [9])
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


@pytest.fixture
def recognizer():
    return FaceRecognizer.load(VERSION_1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.gallery"


def sealed(body):
    return body + hashlib.sha256(body).digest()


def with_header(text):
    data = VERSION_1.read_bytes()
    rest = data[16 + struct.unpack_from("<I", data, 12)[0] : -32]
    return sealed(data[:12] + struct.pack("<I", len(text)) + text + rest)


def refusal(path, data):
    path.write_bytes(data)
    with pytest.raises(OSError, match=path.name) as caught:
        FaceRecognizer.load(path)
    return str(caught.value)


def test_version_1_still_means_what_it_did(recognizer):
    fresh = FaceRecognizer().fit(*photos(range(3), range(2)))
    names, scores = recognizer.identify_with_scores(PROBES)
    assert names == TRUTH
    np.testing.assert_allclose(scores, fresh.identify_with_scores(PROBES)[1], atol=0.02)


def test_loading_gives_the_same_answers_without_embedding(recognizer, path, monkeypatch):
    recognizer.set_params(false_accept_rate=0.05).calibrate(photos(range(50, 60), [0])[0])
    recognizer.save(path)
    monkeypatch.delattr(stored, "photos_of")
    loaded = FaceRecognizer.load(str(path))
    assert (loaded.false_accept_rate, loaded.threshold_) == (0.05, recognizer.threshold_)
    np.testing.assert_array_equal(loaded.candidates(PROBES)[1], recognizer.candidates(PROBES)[1])


def test_vectors_of_another_embedding_are_made_anew(recognizer, path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(vars(embedding.shipped()), "fingerprint", "an older one")
        patch.setattr(embedding, "_FRAME", np.diag([0.5, 0.5, 1]))
        FaceRecognizer().fit(*photos(range(3), range(2))).save(path)
    np.testing.assert_array_equal(
        load(path).candidates(PROBES)[1], recognizer.candidates(PROBES)[1]
    )


@pytest.mark.parametrize(
    ("read", "write"), [(load, save), (FaceRecognizer.load, FaceRecognizer.save)]
)
def test_a_stale_save_undoes_nothing(path, tmp_path, read, write):
    path.write_bytes(VERSION_1.read_bytes())
    stale, other = read(path), read(path)
    for label in TRUTH[:2]:
        write(other.forget(label), path)
    with pytest.raises(FileExistsError, match="has changed"):
        write(stale.partial_fit(*photos([5], [0])), path)
    with pytest.raises(FileExistsError, match="not fitted"):
        write(FaceRecognizer(), path)
    assert read(path).classes_.tolist() == TRUTH[2:]
    write(stale, tmp_path / "elsewhere")
    write(stale.fit(*photos([6], [0])), path)
    with pytest.raises(FileExistsError, match="has changed"):
        write(other, path)
    assert read(path).classes_.tolist() == ["person 6"]


def test_a_file_never_tells_who_was_forgotten(path, tmp_path):
    FaceRecognizer().fit(*photos(range(2), [0])).save(path)
    FaceRecognizer.load(path).partial_fit(*photos([2], [0])).forget("person 0").save(path)
    FaceRecognizer().fit(*photos([1, 2], [0])).save(tmp_path / "fresh")
    assert path.read_bytes() == (tmp_path / "fresh").read_bytes()


@pytest.mark.parametrize("labels", [[2**40, -3], ["10", "Zoë \udcff\n"], [True, False]])
def test_labels_keep_their_value_and_kind(path, labels):
    FaceRecognizer().fit(PROBES[:2], labels).save(path)
    found = FaceRecognizer.load(path).predict(PROBES[:2]).tolist()
    assert list(map(repr, found)) == list(map(repr, labels))


def test_an_empty_gallery_is_saved_and_loaded(recognizer, path):
    for label in TRUTH:
        recognizer.forget(label)
    recognizer.save(path)
    loaded = FaceRecognizer.load(path)
    assert (loaded.photo_counts_, loaded.identify(PROBES)) == ({}, [None] * 3)
    assert path.stat().st_size < 2000


@posix
def test_only_the_owner_can_read_it_and_links_are_followed(recognizer, path, tmp_path):
    path.write_bytes(VERSION_1.read_bytes())
    path.chmod(0o666)
    (tmp_path / "link").symlink_to(path)
    recognizer.save(tmp_path / "link")
    assert path.stat().st_mode & 0o777 == 0o600
    assert path.read_bytes().startswith(b"PK")


def test_a_full_disk_leaves_the_old_file_alone(recognizer, path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path.write_bytes(old := VERSION_1.read_bytes())
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=f"No space.*{path.name}"):
        recognizer.save(path)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], old)


def test_what_cannot_be_saved_is_refused(recognizer, path, tmp_path):
    with pytest.raises(OSError, match="folder"):
        recognizer.save(tmp_path)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        recognizer.save(tmp_path / "nowhere" / "file")
    with pytest.raises(ValueError, match="too long"):
        FaceRecognizer().fit(PROBES[:1], ["x" * 2000]).save(path)


def test_every_cut_and_every_changed_byte_is_noticed(path):
    data = VERSION_1.read_bytes()
    for at in [*range(200), *range(200, len(data), 20011), len(data) - 1]:
        refusal(path, data[:at])
        refusal(path, data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :])
    assert "calls for" in refusal(path, data + b"\0")


def test_a_refusal_names_its_cause(path):
    data = VERSION_1.read_bytes()
    assert "version" in refusal(path, sealed(data[:8] + struct.pack("<I", 2) + data[12:-32]))
    other = Path(__file__).parents[2] / "saved/LBP.lbpkit"
    assert "holds a LBP" in refusal(path, other.read_bytes())
    assert "not an lbpkit gallery" in refusal(path, b"\x80\x04 a pickle")
    assert "header claims" in refusal(path, data[:12] + b"\xff" * 4 + data[16:])
    assert "damaged" in refusal(path, with_header(b"[" * 100_000))


def test_a_wrong_header_is_refused_even_with_a_right_checksum(path):
    data = VERSION_1.read_bytes()
    header = json.loads(data[16 : 16 + struct.unpack_from("<I", data, 12)[0]])
    wrong = [None, -1, 10**30, "3", {}, [], [[1], [2], [3]], ["a", "a", "b"], [1, "a", 2]]
    for field in header:
        for value in [*wrong, [10**30] * 3]:
            text = json.dumps({**header, field: value}).encode()
            assert "damaged" in refusal(path, with_header(text))
