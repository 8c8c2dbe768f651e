"""What a user should know after changing a gallery."""

import warnings
from typing import Any

from .gallery import Gallery

_MOST_NAMED = 10


def warn_of_changes(before: Gallery, after: Gallery, rate: float) -> None:
    changed = [name for name, album in after.albums.items() if album is not before.albums.get(name)]
    if changed and len(after.albums) > 1:
        found = [*_sharing_a_photo(after, changed), *after.lookalikes(changed)]
        pairs = [*dict.fromkeys(tuple(sorted(pair)) for pair in found)]
        if pairs:
            listed = "; ".join(f"{one!r} and {other!r}" for one, other in pairs[:_MOST_NAMED])
            more = f"; and {len(pairs) - _MOST_NAMED} more" if len(pairs) > _MOST_NAMED else ""
            warnings.warn(
                f"These names look like one person, or share a photo: {listed}{more}. Either may "
                "be given for that face. Forget the name or the photo that is wrong.",
                stacklevel=3,
            )
    if after.albums and before.excess(rate) < after.excess(rate):
        warnings.warn(
            "The gallery has changed, so calibrate no longer lowers its threshold. Call it again.",
            stacklevel=3,
        )


def _sharing_a_photo(gallery: Gallery, labels: list[Any]) -> list[tuple[Any, Any]]:
    owners = {photo.face: label for label in labels for photo in gallery.albums[label].photos}
    return [
        (label, owners[photo.face])
        for label, album in gallery.albums.items()
        for photo in album.photos
        if owners.get(photo.face, label) != label
    ]
