"""The ``lbpkit`` command. Only the chosen subcommand is imported, so that help is instant."""

import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from .output.console import Status, explain, say
from .parser import build_parser

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command.

    Parameters
    ----------
    argv : sequence of str, optional
        The words after ``lbpkit``. By default those of this process.

    Returns
    -------
    int
        The exit status.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("interrupted")
        status = Status.INTERRUPTED
    except BrokenPipeError:
        status = Status.CLOSED_PIPE
    except (OSError, ValueError, ImportError, MemoryError) as error:
        say(f"error: {explain(error)}")
        status = Status.FAILED
    _drop_unwritable_output()
    return int(status)


def _dispatch(argv: Sequence[str] | None) -> int:
    words = sys.argv[1:] if argv is None else argv
    try:
        args = build_parser().parse_args(words or ["--help"])
    except SystemExit as stop:
        return int(stop.code or 0)
    logging.getLogger("tifffile").disabled = True  # its remarks on tags; real faults are raised
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        status: Status = import_module(f".commands.{args.module}", __name__).run(args)
    return status


def _drop_unwritable_output() -> None:
    """Otherwise Python tries again as it exits, and complains."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
