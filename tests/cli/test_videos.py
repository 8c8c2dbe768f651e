import sys
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def video(cli, portrait):
    """Two seconds, of which only the second shows the enrolled face."""
    cv2 = pytest.importorskip("cv2")
    cli("enroll gallery portrait.png --name Eileen")
    writer = cv2.VideoWriter("door.avi", cv2.VideoWriter_fourcc(*"MJPG"), 10, portrait.size)
    for number in range(20):
        writer.write(np.roll(portrait, number, 1)[..., ::-1] * np.uint8(number >= 10))
    writer.release()
    return Path("door.avi")


def test_each_frame_is_searched(cli, video):
    outcome = cli("identify gallery door.avi portrait.png --json")
    *frames, photo = outcome.json
    assert (outcome.status, photo["frame"], photo["seconds"]) == (0, None, None)
    assert [(row["name"], row["frame"]) for row in frames] == [("Eileen", n) for n in range(10, 20)]
    assert frames[-1]["left"] > frames[0]["left"] + 5


def test_every_takes_some(cli, video):
    rows = cli("identify gallery door.avi --every 0.3 --json").json
    assert [(row["frame"], row["seconds"]) for row in rows] == [(12, 1.2), (15, 1.5), (18, 1.8)]


def test_a_bad_video_is_named_and_the_rest_is_done(cli, video):
    Path("text.mp4").write_text("no video")
    Path("cut.avi").write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    outcome = cli("identify gallery text.mp4 gone.mov cut.avi door.avi --json")
    assert (outcome.status, outcome.json[-1]["frame"]) == (1, 19)
    for words in "'text.mp4': it is no video", "'gone.mov': there is no", "'cut.avi' may be cut":
        assert words in outcome.err
    assert cli("identify gallery text.mp4").status == 2


def test_only_videos_need_opencv(cli, portrait, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert cli("identify gallery portrait.png").status == 0
    status, _, err = cli("identify gallery a.mp4 b.mp4")
    assert (status, err.count("pip install")) == (2, 1)
