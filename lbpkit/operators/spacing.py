"""From a radius in physical units to one in voxels."""

from typing import Any

import numpy as np

from .._core.parameters import ParameterError, check_axes, check_number

LARGEST_VOXEL_RADIUS = 64


def voxel_radii(radius: Any, spacing: Any) -> tuple[float, ...]:
    """The radius along frames, rows and columns. It may itself be one number or three."""
    radii = check_axes("radius", (radius,) * 3 if np.isscalar(radius) else radius, 3)
    steps = (1, 1, 1) if spacing is None else check_axes("spacing", spacing, 3)
    voxels = tuple(
        check_number("radius", each, strict=True) / check_number("spacing", step, strict=True)
        for each, step in zip(radii, steps, strict=True)
    )
    if max(voxels) > LARGEST_VOXEL_RADIUS:
        raise ParameterError(
            f"radius={radius} with spacing={spacing} reaches {max(voxels):g} voxels; the limit is "
            f"{LARGEST_VOXEL_RADIUS}. Give both in the same unit, or shrink the volume."
        )
    return voxels
