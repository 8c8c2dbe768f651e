"""What all estimators share: parameters that are checked, and that reach into parts."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from .docstrings import document_class
from .parameters import check_integer
from .state import State, stored_array
from .types import Self

#: What ``set_output`` can choose.
CONTAINERS = "default", "pandas", "polars"


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Subclasses are dataclasses, whose fields are the parameters."""

    #: For each parameter that is a part, or a list of them: what ``None`` stands for.
    _defaults: ClassVar[dict[str, Callable[[], Any]]] = {}
    #: Whether its state holds personal data. `save` then lets only the file's owner read it, and
    #: refuses to undo what another program has saved meanwhile.
    is_private: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("lbpkit."):
            document_class(cls)

    @property
    def revisions(self) -> dict[str, bytes]:
        """For each file that a private model was loaded from or saved to, how it then was."""
        known: dict[str, bytes] = self.__dict__.setdefault("_revisions", {})
        return known

    def _part(self, name: str) -> Any:
        part = getattr(self, name)
        return self._defaults[name]() if part is None else part

    def _settings(self) -> object:
        """The class's own parameters, checked."""

    def check_parameters(self) -> None:
        """Raise a ``ValueError`` or ``TypeError`` that names any bad parameter, as `fit` does."""
        self._settings()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters.

        Parameters
        ----------
        deep : bool, default=True
            Include those of the parts, also of a part in a list or left at ``None``.

        Returns
        -------
        dict
            Each parameter's name and value.
        """
        params: dict[str, Any] = super().get_params(deep)
        for name in self._defaults if deep else ():
            part = self._part(name)
            members = {name: part}
            if isinstance(part, list | tuple):
                members = {f"{name}__{index}": member for index, member in enumerate(part)}
                params.update(members)
            for prefix, member in members.items():
                if hasattr(member, "get_params"):
                    params.update({f"{prefix}__{k}": v for k, v in member.get_params().items()})
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters.

        Parameters
        ----------
        **params : dict
            Names such as ``radius`` or ``operators__0__radius``, and their values.

        Returns
        -------
        $self
        """
        nested: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        for key in list(params):
            name, _, rest = key.partition("__")
            if rest and name in self._defaults:
                nested[name][rest] = params.pop(key)
        super().set_params(**params)
        for name, settings in nested.items():
            setattr(self, name, _with_settings(name, self._part(name), settings))
        return self

    def get_state(self) -> State:
        """Give what has been learned, as `save` stores it.

        Returns
        -------
        dict
            Names, and values made of numbers, text, lists, dicts, arrays and lbpkit's estimators.
        """
        state = {name: value for name, value in vars(self).items() if _is_learned(name)}
        if "feature_names_in_" in state:
            state["feature_names_in_"] = state["feature_names_in_"].astype(str)
        return state

    def set_state(self, state: State) -> None:
        """Take on what `get_state` gave, as `load` does. A ``ValueError`` says what is amiss.

        Parameters
        ----------
        state : dict
            What has been learned. It is empty for an estimator that is not fitted.
        """
        for name, value in state.items():
            if not _is_learned(name) or hasattr(type(self), name):
                raise ValueError(f"{type(self).__name__} does not learn {name}.")
            setattr(self, name, value)
        if "n_features_in_" in state:
            check_integer("n_features_in_", state["n_features_in_"])
        if (names := state.get("feature_names_in_")) is not None:
            shape = (state["n_features_in_"],)
            self.feature_names_in_ = stored_array(names, "names", shape, "U").astype(object)


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _with_settings(name: str, part: Any, settings: dict[str, Any]) -> Any:
    if not isinstance(part, list | tuple):
        if not hasattr(part, "set_params"):
            raise ValueError(f"Invalid parameter for {name}: {part!r} has no set_params.")
        return part.set_params(**settings)
    members = {str(index): member for index, member in enumerate(part)}
    for key in sorted(settings, key=len):  # a whole member comes before its parameters
        index, _, rest = key.partition("__")
        if index not in members:
            raise ValueError(
                f"Invalid parameter {name}__{key}: {name} is a list, so an index from 0 to "
                f"{len(part) - 1} comes next."
            )
        value = settings[key]
        members[index] = _with_settings(name, members[index], {rest: value}) if rest else value
    return type(part)(members.values())


document_class(Estimator)


class Learner(Estimator):
    """An estimator that discards what it has learned when a parameter behind that changes."""

    #: The attributes that `fit` learns, and the parameters that they depend on.
    _learned: ClassVar[tuple[str, ...]]
    _learned_from: ClassVar[tuple[str, ...]]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._learned_from and not is_same(vars(self).get(name, value), value):
            for learned in self._learned:
                self.__dict__.pop(learned, None)
        super().__setattr__(name, value)


def is_same(one: Any, other: Any) -> bool:
    """Whether two values of a parameter are equal. Parts are equal only to themselves."""
    return one is other or np.array_equal(np.array(one, object), np.array(other, object))


def overrides(part: object, *names: str) -> bool:
    """Whether one of these methods is a user's own, so that no shortcut may pass it by."""
    return not is_built_in(part) and any(
        not str(getattr(getattr(part, name), "__module__", "")).startswith("lbpkit.")
        for name in names
        if hasattr(part, name)
    )


def is_built_in(part: object) -> bool:
    return type(part).__module__.startswith("lbpkit.")
