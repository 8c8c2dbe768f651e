"""``lbpkit forget``: removes people, or single photos, from a gallery."""

import unicodedata
from argparse import Namespace
from difflib import get_close_matches
from typing import Any

from ..galleries import editing, summary
from ..output.console import Status, counted, say, visible


def run(args: Namespace) -> Status:
    with editing(args.gallery, args.jobs) as recognizer:
        counts = recognizer.photo_counts_
        labels = dict.fromkeys(_find(name, list(counts)) for name in args.names)
        if args.photo and len(labels) > 1:
            raise ValueError("--photo takes one NAME")
        for label in labels:
            for photo in dict.fromkeys(args.photo or [None]):
                recognizer.forget(label, photo)
        recognizer.save(args.gallery)
    gone = ", ".join(f"'{label}' ({counted(counts[label], 'photo')})" for label in labels)
    if args.photo:
        gone = f"{counted(len(set(args.photo)), 'photo')} of '{next(iter(labels))}'"
    say(f"Forgot {gone}; {summary(args.gallery, recognizer)}")
    return Status.DONE


def _find(name: str, labels: list[Any]) -> Any:
    """The label that is ``name``, or that `list` prints like it. It may be a number."""
    if name in labels:
        return name
    printed = {_as_printed(label): label for label in labels}
    if _as_printed(name) in printed:
        return printed[_as_printed(name)]
    close = get_close_matches(name, printed, 1)
    hint = f"did you mean '{close[0]}'?" if close else "`lbpkit list` gives the names"
    raise ValueError(f"nobody called '{name}' is enrolled, so nothing was changed; {hint}")


def _as_printed(label: object) -> str:
    return unicodedata.normalize("NFC", visible(label))
