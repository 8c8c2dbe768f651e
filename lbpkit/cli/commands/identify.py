"""``lbpkit identify``: names the faces in photos and videos."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ... import FaceRecognizer
from ..._core.parallel import progress, run as in_parallel, thread_count
from ..._core.types import Array
from ...files.opencv import opencv
from ...files.videos import Video, is_video
from ..batch import Batch
from ..galleries import load
from ..output.captions import UNKNOWN, with_names
from ..output.console import Status, explain, on_terminal
from ..output.copies import Copies
from ..output.tables import Column, Row, print_rows
from ..photos import faces_in, some_faces

_COLUMNS = (
    Column("file"),
    Column("name", missing=UNKNOWN),
    Column("score", ".3f"),
    *(Column(name, "d") for name in ("top", "left", "height", "width")),
)
_TIMES = Column("frame", "d"), Column("seconds", ".2f")
_FRAMES_PER_THREAD = 8


def run(args: Namespace) -> Status:
    recognizer = load(args.gallery)
    if not len(recognizer.classes_):
        raise ValueError(f"nobody is enrolled in '{args.gallery}'")
    if args.false_accept_rate is not None:
        recognizer.set_params(false_accept_rate=args.false_accept_rate, threshold=None)
    if args.threshold is not None:
        recognizer.set_params(threshold=args.threshold)
    recognizer.check_parameters()
    batch = Batch(args.jobs)
    videos = [*dict.fromkeys(filter(is_video, args.sources))]
    photos, copies = batch.photos_in(each for each in args.sources if each not in videos), None
    if videos:
        if args.draw:
            raise ValueError(f"--draw takes only photos, and '{videos[0]}' is a video")
        # The command names a bad file itself, so OpenCV and FFmpeg need not.
        os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        opencv("Reading a video")
    if args.draw and photos:
        copies = Copies(args.draw, photos, args.sources, args.gallery, "-named")
        photos = copies.originals

    def named(crops: list[Array], boxes: Array) -> list[Row]:
        names, scores = _name(recognizer, crops, args.closest and bool(crops))
        faces = zip(names, scores.tolist(), boxes.tolist(), strict=True)
        return [(name, round(score, 4), *box) for name, score, box in faces]

    def in_photo(photo: Path) -> list[Row]:
        crops, boxes, _ = some_faces(photo, args.cropped, args.min_size)
        faces = named(crops, boxes)
        if copies:
            try:
                copies.save(photo, with_names(photo, boxes, [face[0] for face in faces]))
            except OSError as error:  # the names are still worth having
                batch.complain(f"no copy of '{photo}': {explain(error)}")
        return [(str(photo), *face, *((None, None) if videos else ())) for face in faces]

    def in_frame(pixels: Array) -> list[Row]:
        return named(*faces_in(pixels, args.cropped, args.min_size)[:2])

    def rows() -> Iterator[Row]:
        watched = [Video(path, args.every) for path in videos]
        for video in watched:
            yield from _in_video(video, in_frame, batch)
        for _, faces in batch.map(in_photo, photos, "Identifying", any(x.n_read for x in watched)):
            yield from faces

    print_rows((*_COLUMNS, *(_TIMES if videos else ())), rows(), args.format)
    return batch.status


def _in_video(video: Video, in_frame: Callable[[Array], list[Row]], batch: Batch) -> Iterator[Row]:
    frames, size, found = iter(video), _FRAMES_PER_THREAD * thread_count(batch.jobs), False
    try:
        group, done = list(islice(frames, size)), 0
    except OSError as error:
        batch.complain(f"skipped '{video.path}': {explain(error)}")
        return
    with progress(on_terminal(), video.n_claimed, "Identifying", "frame") as advance:
        while group:
            results = in_parallel(lambda frame: in_frame(frame[2]), group, batch.jobs)
            for (number, seconds, _), faces in zip(group, results, strict=True):
                found = found or bool(faces)
                yield from ((str(video.path), *face, number, round(seconds, 3)) for face in faces)
            advance(video.n_read - done)
            done, group = video.n_read, list(islice(frames, size))
    # Some formats only estimate their length.
    if video.n_read < 0.9 * video.n_claimed - 2:
        batch.complain(
            f"'{video.path}' may be cut short: {video.n_read:,} of about {video.n_claimed:,} "
            "frames could be read"
        )
    if not found:
        batch.complain(f"no face was found in '{video.path}'")


def _name(recognizer: FaceRecognizer, crops: list[Array], closest: bool) -> tuple[list[Any], Array]:
    if not closest:
        return recognizer.identify_with_scores(crops)
    labels, distances = recognizer.candidates(crops, 1)
    return labels[:, 0].tolist(), 1 - distances[:, 0]
