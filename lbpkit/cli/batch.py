"""Work on many files that goes on past the bad ones."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from .._core.parallel import progress, run, spans, thread_count
from ..files import find_images
from .output.console import Status, explain, on_terminal, say

Result = TypeVar("Result")

_FILES_PER_THREAD = 8


class Batch:
    """Names each failure on standard error, and remembers that there was one."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self.status = Status.DONE

    def complain(self, message: str) -> None:
        self.status = Status.PARTLY_DONE
        say(message)

    def map(
        self,
        function: Callable[[Path], Result],
        files: Sequence[Path],
        title: str,
        worked: bool = False,
    ) -> Iterator[tuple[int, Result]]:
        """Yield the index and result of each file that works, in order, holding few at a time.

        It is an error if none works, unless something else has ``worked``.
        """

        def attempt(file: Path) -> Result | Exception:
            try:
                return function(file)
            except (OSError, ValueError, MemoryError) as error:
                # Its traceback and its causes would keep the file's pixels alive.
                return ValueError(explain(error))

        with progress(on_terminal(), len(files), title) as advance:
            for span in spans(len(files), _FILES_PER_THREAD * thread_count(self.jobs)):
                for index, outcome in enumerate(run(attempt, files[span], self.jobs), span.start):
                    advance(1)
                    if isinstance(outcome, Exception):
                        reason, name = str(outcome), f"'{files[index]}'"
                        reason = reason.removeprefix("Cannot read ").removeprefix(f"{name}: ")
                        self.complain(f"skipped {name}: {reason}")
                    else:
                        worked = True
                        yield index, outcome
        if not worked:
            raise ValueError("no image could be used")

    def photos_in(self, sources: Iterable[Path]) -> list[Path]:
        """The files named and the images below the folders named, once each."""
        photos: list[Path] = []
        for source in sources:
            found = find_images(source) if source.is_dir() else [source]
            if not found:
                self.complain(f"skipped '{source}': it holds no images")
            photos += found
        return list(dict.fromkeys(photos))
