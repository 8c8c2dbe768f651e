"""Which label image belongs to which image."""

import re
import unicodedata
from pathlib import Path

from ..files import find_images

#: What segmentation tools add to an image's name.
ENDINGS = "_mask", "_masks", "_cp_masks", "_label", "_labels", "_seg", "_scribbles", "_segmented"


class LabelImages:
    """A folder that mirrors that of the images. It may lie inside it, or be the same."""

    def __init__(self, folder: Path, images: Path) -> None:
        self._folder, self._images = folder, images
        self._shared = folder.resolve() == images.resolve()
        self._endings = ENDINGS if self._shared else ("", *ENDINGS)
        self.files = find_images(folder)
        if not self._shared and folder.resolve() in images.resolve().parents:
            self.files = [file for file in self.files if not _is_below(file, folder, images)]
        self._by_name: dict[str, list[Path]] = {}
        for file in self.files:
            self._by_name.setdefault(_name(file, folder), []).append(file)
        if not self.files:
            raise ValueError(f"'{folder}' holds no label images")

    def without_labels(self, files: list[Path]) -> list[Path]:
        """The images among ``files``."""
        if self._shared:
            names = (_name(file, self._images) for file in files)
            return [
                file
                for file, name in zip(files, names, strict=True)
                if not name.endswith(ENDINGS) or any(name + at in self._by_name for at in ENDINGS)
            ]
        if self._images.resolve() in self._folder.resolve().parents:
            return [file for file in files if not _is_below(file, self._images, self._folder)]
        return files

    def candidates(self, image: Path) -> list[Path]:
        name = _name(image, self._images)
        return [file for ending in self._endings for file in self._by_name.get(name + ending, ())]

    def strays(self, images: list[Path]) -> list[Path]:
        """The label images that belong to none of ``images``."""
        known = {*images, *(file for image in images for file in self.candidates(image))}
        return [file for file in self.files if file not in known]

    def of(self, image: Path) -> Path:
        name, endings, found = _name(image, self._images), self._endings, self.candidates(image)
        if len(found) > 1:  # those of the image's own format, if that settles it
            found = [file for file in found if file.name == image.name] or found
        if not found:
            raise ValueError(
                f"'{self._folder}' has no label image for it, named '{name}{endings[0]}' or "
                f"'{name}_masks'"
            )
        if len(found) > 1:
            raise ValueError(f"both '{found[0]}' and '{found[1]}' could be its label image")
        return found[0]


def _name(file: Path, root: Path) -> str:
    name = file.relative_to(root).with_suffix("").as_posix()
    name = re.sub(r"\.ome(?=$|_)", "", unicodedata.normalize("NFC", name))
    return re.sub(f"({'|'.join(ENDINGS)})$", lambda ending: ending[0].lower(), name, flags=re.I)


def _is_below(file: Path, root: Path, folder: Path) -> bool:
    return folder.resolve() in (root.resolve() / file.relative_to(root)).parents
