"""``lbpkit compare``: whether two photos show one person."""

from argparse import Namespace
from pathlib import Path

from ..._core.types import Array
from ...models.faces.embedder import FaceEmbedder, pair_scores
from ...models.faces.embedding import check_rate
from ..output.console import Status, explain
from ..output.tables import Column, print_rows
from ..photos import only_face

_COLUMNS = (
    *map(Column, ("first", "second", "verdict")),
    *(Column(name, ".3f") for name in ("score", "threshold")),
)


def run(args: Namespace) -> Status:
    rate = check_rate(args.false_accept_rate)

    def face(photo: Path) -> Array:
        try:
            return only_face(photo, args)
        except ValueError as error:
            raise ValueError(f"cannot compare '{photo}': {explain(error)}") from None

    embedder = FaceEmbedder()
    score = float(pair_scores([face(args.first)], [face(args.second)], embedder)[0])
    threshold = embedder.embedding.threshold(rate, pair=True)
    verdict = "same" if score > threshold else "different"
    row = str(args.first), str(args.second), verdict, round(score, 4), round(threshold, 4)
    print_rows(_COLUMNS, [row], args.format)
    return Status.DONE
