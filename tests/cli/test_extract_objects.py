import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_array_equal
from strategies import noise

import lbpkit as lk

IMAGE = noise(20, 30)
OBJECTS = (np.indices(IMAGE.shape)[1] // 10 * 300).astype(np.uint16)


def save(name, pixels, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(name, pixels, **options)


@pytest.mark.parametrize(
    ("folder", "ending"),
    [("masks", ""), ("masks", ".ome_Labels"), ("cells/masks", ""), ("cells", "_cp_masks")],
)
def test_a_row_for_each_object(cli, folder, ending):
    for name, image in {"=sick/1": IMAGE, "well/1": IMAGE[::-1]}.items():
        save(f"cells/{name}.ome.tif", image)
        save(f"{folder}/{name}{ending}.tif", OBJECTS)
    outcome = cli(f"extract cells --objects {folder} -o t.csv --radius 1,3")
    assert (outcome.status, "4 objects of 2 images in 2 classes" in outcome.err) == (0, True)
    operators = [lk.LBP(8, radius, mapping="u2") for radius in (1, 3)]
    expected = pd.concat(
        pd.DataFrame(lk.object_table(at, OBJECTS, operators)) for at in (IMAGE, IMAGE[::-1])
    )
    table = pd.read_csv("t.csv")
    assert list(table) == ["file", "class", *expected]
    assert list(table["class"]) == ["'=sick", "'=sick", "well", "well"]
    assert_array_equal(table.iloc[:, 2:].astype("f4"), expected)


def test_volumes_with_channels(cli):
    volume, objects = noise(5, 2, 20, 30), np.array([OBJECTS] * 5)
    save("cells/a.tif", volume, photometric="minisblack")
    save("masks/a.tif", objects)
    line = "extract cells --objects masks -o t.npz --operator spherical --radius 2 --spacing 2,1,1"
    assert "channel_axis" in cli(line).err
    assert cli(f"{line} --channel-axis 1").status == 0
    table = lk.object_table(volume, objects, lk.SphericalLBP(2, spacing=(2, 1, 1)), channel_axis=1)
    with np.load("t.npz") as file:
        assert_array_equal(
            [file["labels"], file["n_pixels"], *file["features"].T], [*table.values()]
        )
        assert file["feature_names"].tolist() == list(table)[2:]


def test_each_image_that_has_no_rows_is_named(cli):
    for name in "good", "alone", "twice", "other-size", "blank", "with-bands":
        save(f"cells/{name}.tif", IMAGE)
    save(
        "cells/with-bands.tif", noise(5, 20, 30), photometric="minisblack", planarconfig="separate"
    )
    for name in "good", "twice_mask", "twice_seg", "with-bands":
        save(f"masks/{name}.tif", OBJECTS)
    save("masks/other-size.tif", OBJECTS.T)
    save("masks/blank.tif", 0 * OBJECTS)
    outcome = cli("extract cells --objects masks -o t.csv")
    assert outcome.status == 1
    for cause in "no label image", "could be its", "must match", "has no objects", "its channels":
        assert cause in outcome.err
    assert set(pd.read_csv("t.csv")["file"]) == {str(Path("cells/good.tif"))}


def test_no_data_counts_for_nothing(cli):
    heights = np.where(OBJECTS == 600, -9999, IMAGE.astype(np.float32))
    save("maps/a.tif", heights, extratags=[(42113, "s", 0, "-9999")])
    save("fields/a.tif", OBJECTS)
    assert cli("extract maps --objects fields -o t.csv").status == 0
    assert pd.read_csv("t.csv").iloc[:, -1].isna().tolist() == [False, True]
    assert cli("extract maps -o t.npz --norm none").status == 0
    with np.load("t.npz") as file:
        assert file["features"].sum() == 20 * 19


def test_whole_volumes(cli):
    save("scans/a.tif", volume := noise(5, 20, 30))
    assert cli("extract scans -o t.npz --operator top --grid 2x2").status == 0
    with np.load("t.npz") as file:
        assert_array_equal(file["features"], lk.LBPTOP(blocks=(1, 2, 2)).transform([volume]))


def test_a_folder_of_unknown_files_is_named(cli):
    Path("faces/eve").mkdir()
    Path("faces/eve/1.czi").write_bytes(b"ZISRAWFILE")
    outcome = cli("extract faces -o t.npz")
    assert (outcome.status, "1.czi" in outcome.err) == (1, True)


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="it reads /proc")
@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer needs all addresses")
def test_a_file_too_large_for_memory_is_named_and_the_rest_is_done(spawn):
    shape, tile = (9000, 9000, 3), np.zeros((1008, 1008, 3))
    options = {"tile": tile.shape[:2], "compression": "zstd", "photometric": "rgb"}
    save("faces/bob/huge.tif", (tile for _ in range(81)), shape=shape, dtype="f8", **options)
    limit = (
        "import resource, lbpkit.cli.commands.extract; "
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize(); "
        "resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2)"
    )
    process = spawn("extract faces -o t.npz -j 1", before=limit)
    message = process.communicate()[1]
    assert process.returncode == 1
    assert "huge.tif': it does not fit in memory" in str(message)
    with np.load("t.npz") as file:
        assert len(file["files"]) == 12
