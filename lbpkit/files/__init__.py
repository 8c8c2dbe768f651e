"""Image files and folders to arrays."""

from .arrays import read_array
from .folders import find_images, scan_folder
from .reading import pixels_of, read_image
from .sources import is_file as is_file

__all__ = ["find_images", "pixels_of", "read_array", "read_image", "scan_folder"]
