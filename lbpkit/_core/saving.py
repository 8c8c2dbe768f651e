"""Estimators to and from the model file. docs/saving.md describes it."""

import math
import os
import struct
import zipfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from ..files import archives
from .estimator import CONTAINERS, Estimator
from .parameters import check_choice, check_integer
from .state import checked_text, decoded
from .types import Array

VERSION = 2
_MODELS = Estimator, Pipeline, FrozenEstimator
#: What zipfile, json, NumPy and the estimators' checks raise on nonsense.
_DAMAGE = (
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError),
    *(OSError, EOFError, SyntaxError, TokenError, struct.error, zipfile.BadZipFile),
)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write an lbpkit estimator, or a pipeline of them, to one file that holds no pickle.

    Parameters
    ----------
    model : estimator or Pipeline
        Fitted or not. Any other library's estimator, or a class of your own, is refused.
    path : str or path-like
        It is replaced in one step, so a failure or a kill leaves the old file whole. A file that
        is no model is never replaced, nor a face gallery by a stale copy or another model.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import lbpkit as lk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     lk.save(lk.LBP(radius=2), path := pathlib.Path(folder, "operator.lbpkit"))
    ...     lk.load(path)
    LBP(radius=2)
    """
    if not hasattr(model, "get_params") or isinstance(model, type):
        raise TypeError(f"save takes an estimator and then a path, not {type(model).__name__}.")
    writer = _Writer()
    header = {"version": VERSION, "model": writer.encode(model, "model")}
    if not writer.private:
        if archives.check_replaceable(Path(path)) and _holds_a_gallery(Path(path)):
            raise FileExistsError(
                f"cannot write '{path}': it holds a face gallery, whose people would be lost; "
                "choose another name, or remove it"
            )
        archives.write_archive(Path(path), header, writer.arrays, private=False)
        return
    target = os.path.realpath(path)
    with archives.taking_turns(Path(path)) as present:
        for each in writer.private if present else ():
            if target not in each.revisions and not any(name.endswith("_") for name in vars(each)):
                raise FileExistsError(
                    f"cannot write '{path}': this {type(each).__name__} is not fitted, so the "
                    "model in that file would be lost"
                )
            if each.revisions.get(target, present) != present:
                raise FileExistsError(
                    f"cannot write '{path}': it has changed since this {type(each).__name__} read "
                    "or wrote it; load it again and repeat your changes, or choose another name"
                )
        revision = archives.write_archive(Path(path), header, writer.arrays, private=True)
        for each in writer.private:
            each.revisions[target] = revision


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote. The file can name only lbpkit's classes, so it runs no foreign code.

    Parameters
    ----------
    path : str or path-like
        A model file, or a face gallery of any version.

    Returns
    -------
    estimator or Pipeline
        It gives the same answers as the one that was saved.

    Raises
    ------
    OSError
        If the file is missing, damaged, no model, or from a newer lbpkit.
    """
    with Path(path).open("rb") as file:
        model = _read(file, Path(path))
        for each in _steps(model):
            if isinstance(each, Estimator) and each.is_private:
                each.revisions[os.path.realpath(path)] = archives.revision(file)
    return model


def _holds_a_gallery(path: Path) -> bool:
    with path.open("rb") as file:
        if archives.beginning(file).startswith(archives.GALLERY_MAGIC):
            return True
        try:
            return any(".enrollment_." in name for name in zipfile.ZipFile(file).namelist())
        except _DAMAGE:
            return False


def _steps(model: Any) -> list[Any]:
    if isinstance(model, FrozenEstimator):
        return _steps(model.estimator)
    if not isinstance(model, Pipeline):
        return [model]
    return [each for _, step in model.steps for each in _steps(step)]


def _read(file: BinaryIO, path: Path) -> Any:
    start = archives.beginning(file)
    if start.startswith(archives.GALLERY_MAGIC):
        return _class_named("FaceRecognizer").read_version_1(file, path)
    if not archives.is_archive(start):
        cause = "it does not begin like one" if start else "it is empty"
        raise OSError(f"{path} is not an lbpkit gallery or model, or is damaged: {cause}.")
    try:
        header, archive = archives.read_header(file)
        if (version := check_integer("The version", header["version"], 2)) <= VERSION:
            unread = set(archive.namelist())  # each is read once, or a few bytes could ask much

            def read(name: str) -> Array:
                unread.remove(name)
                return archives.read_member(archive, name)

            if isinstance(model := _decode(header["model"], read), _MODELS):
                return model
            raise ValueError("It holds no estimator")
    except _DAMAGE as error:
        cause = f"It lacks {error}" if isinstance(error, KeyError) else str(error)
        raise OSError(
            f"The model file {path} is damaged. {cause[:200].rstrip('.')}. Restore it from a "
            "backup, or train it again."
        ) from None
    raise OSError(
        f"{path} has format version {version}, from a newer lbpkit; this one reads up to version "
        f"{VERSION}. Upgrade lbpkit."
    )


def _class_named(name: str) -> Any:
    package = import_module("lbpkit")
    kind = getattr(package, name) if name in package.__all__ else None
    return kind if isinstance(kind, type) and issubclass(kind, Estimator) else None


class _Writer:
    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self.private: list[Estimator] = []

    def encode(self, value: Any, name: str) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or type(value) in (bool, int):
            return value
        if isinstance(value, str):
            return checked_text(value)
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": str(value)}
        if isinstance(value, list | tuple | range):
            items = [self.encode(each, f"{name}.{at}") for at, each in enumerate(value)]
            return {"tuple": items} if isinstance(value, tuple) else items
        if isinstance(value, dict):
            return {"dict": self._members(value, name)}
        if type(value) in (np.ndarray, np.memmap) and value.dtype.kind in "biufU":
            self.arrays[f"{name}.npy"] = np.asarray(
                value, float if value.dtype.char == "g" else None
            )
            return {"array": f"{name}.npy"}
        return self._estimator(value, name)

    def _members(self, values: dict[str, Any], name: str) -> dict[str, Any]:
        return {key: self.encode(value, f"{name}.{key}") for key, value in values.items()}

    def _estimator(self, model: Any, name: str) -> Any:
        if type(model) is Pipeline:
            steps = [tuple(step) for step in model.steps]
            return {"pipeline": self.encode(steps, name)}
        if type(model) is FrozenEstimator:
            return {"frozen": self._estimator(model.estimator, name)}
        if _class_named(kind := type(model).__name__) is not type(model):
            raise TypeError(
                f"save takes only lbpkit's own estimators and pipelines of them, but {name} is a "
                f"{kind}. The skops package saves others without a pickle: skops.io.dump."
            )
        model.check_parameters()
        self.private += [model] if model.is_private else []
        return {
            "class": kind,
            "parameters": self._members(model.get_params(deep=False), name),
            "state": self._members(model.get_state(), f"{name}.state"),
            "output": vars(model).get("_sklearn_output_config", {}).get("transform"),
        }


def _decode(value: Any, read: Callable[[str], Array]) -> Any:
    return decoded(value, read, lambda entry: _decode_model(entry, read))


def _decode_model(value: dict[str, Any], read: Callable[[str], Array]) -> Any:
    def members(values: dict[str, Any]) -> Any:
        return _decode({"dict": values}, read)

    match value:
        case {"frozen": dict(inner)}:
            if not isinstance(frozen := _decode(inner, read), _MODELS):
                raise ValueError("What it has frozen is no estimator")
            return FrozenEstimator(frozen)
        case {"pipeline": list(items)}:
            steps = [(str(name), step) for name, step in _decode(items, read)]
            for _, step in steps:
                if not isinstance(step, _MODELS) and step not in (None, "passthrough"):
                    raise ValueError("A step of its pipeline is no estimator")
            return Pipeline(steps)
        case {"class": str(name), "parameters": dict(parameters), "state": dict(state)}:
            if (kind := _class_named(name)) is None:
                raise ValueError(f"It names {name!r}, which this lbpkit lacks; a newer one may not")
            model = kind(**members(parameters))
            model.check_parameters()
            model.set_state(members(state))
            if (output := value.get("output")) is None:
                return model
            return model.set_output(transform=check_choice("output", output, CONTAINERS))
    raise ValueError(f"Its header has an entry of no known kind, with {[*value][:3]}")
