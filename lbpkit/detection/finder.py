"""A whole detector: dense cascades, and then the stages that look closer."""

import math
from dataclasses import dataclass, replace

from .._core.parameters import check_integer, check_number
from .._core.state import State
from .._core.types import Array, Shape
from .atlas import lay_out, remembered_layout
from .cascade import Cascade, scan
from .glances import Glance, Network, Stage
from .places import Octaves, distinct, places_at

#: Windows that a stage has moved this close together are one.
_SAME = 0.06
_LARGEST_REMEMBERED = 2**22


def apart(places: Array, window: Shape) -> Array:
    """Of objects that overlap much, only the likeliest is real."""
    return distinct(places, window, 0.45)


@dataclass(frozen=True, eq=False)
class Finder:
    window: Shape
    cascades: tuple[Cascade, ...]
    stages: tuple[Stage, ...] = ()
    #: What is taken off the last stage's scores, so that 0 parts objects from the rest.
    level: float = 0

    def candidates(self, octaves: Octaves, image: int, scale: float, turns: int = 0) -> Array:
        """The places that pass all stages, from ``scale`` times the window's size up."""
        shape = octaves.shapes[image]
        is_small = shape[0] * shape[1] <= _LARGEST_REMEMBERED * scale**2
        atlas = (remembered_layout if is_small else lay_out)(shape, self.window, scale, turns)
        places = scan(self.cascades, atlas, octaves, image) if atlas else places_at([], [])
        for stage in self.stages:
            if len(places):
                places = distinct(stage(octaves, places), self.window, _SAME)
        return places

    def __call__(self, octaves: Octaves, image: int, scale: float, turns: int = 0) -> Array:
        """One place for each object, however doubtful, the likeliest first."""
        places = self.candidates(octaves, image, scale, turns)
        if len(places):  # the last stage has moved them, and judges best where they now lie
            again = replace(self.stages[-1], limit=-math.inf)(octaves, places)
            again["score"] = (again["score"] + places["score"]) / 2 - self.level
            places = apart(again, self.window)
        return places

    def state(self) -> State:
        cascades, stages = (
            [each.state() for each in part] for part in (self.cascades, self.stages)
        )
        return {"cascades": cascades, "stages": stages, "level": self.level}

    @classmethod
    def from_state(cls, state: State, window: Shape) -> "Finder":
        check_integer("The number of cascades", len(state["cascades"]), 1, 16)
        check_integer("The number of stages", len(state["stages"]), 1, 8)
        stages = []
        for fineness, n_radii, judge, limit, guide in state["stages"]:
            fineness = check_integer("A stage's fineness", fineness, 2, 32)
            glance = Glance(window, fineness, check_integer("A stage's radii", n_radii, 1, 4))
            judge, guide = (
                Network.from_state(each, glance.n_bins, n) for each, n in ((judge, 1), (guide, 4))
            )
            stages.append(Stage(glance, judge, check_number("A limit", limit, -1e6, 1e6), guide))
        cascades = tuple(Cascade.from_state(each, window) for each in state["cascades"])
        return cls(
            window, cascades, tuple(stages), check_number("level", state["level"], -1e6, 1e6)
        )
