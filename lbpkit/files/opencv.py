"""The way in to OpenCV, which is optional."""

import threading
from typing import Any

# cv2 reloads itself while it is imported, so a second thread would see half of it.
_importing = threading.Lock()


def opencv(user: str) -> Any:
    try:
        with _importing:
            import cv2
    except ModuleNotFoundError:
        raise ImportError(
            f"{user} needs OpenCV. Install lbpkit's `faces` extra, or run "
            "`pip install 'opencv-python-headless>=4.8,<5'`."
        ) from None
    return cv2
