"""From the operator options to operators."""

from argparse import Namespace

import lbpkit

from ..descriptors.counting import check_countable
from ..operators.base import Operator
from .options import OPERATORS, VOLUME_OPERATORS


def build_operators(args: Namespace) -> list[Operator]:
    """One checked operator for each radius."""
    kind = getattr(lbpkit, (OPERATORS | VOLUME_OPERATORS)[args.operator])
    defaults = kind().get_params()
    names = "points", "radius", "mapping", "threshold", "block_size", "spacing"
    settings = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    for name in settings:
        if name not in defaults:
            raise ValueError(f"--operator {args.operator} takes no --{name.replace('_', '-')}")
    if "mapping" in defaults:
        mapping = args.mapping or defaults["mapping"] or "u2"
        settings["mapping"] = None if mapping == "none" else mapping
    scales = [{"radius": radius} for radius in args.radius] if args.radius else [{}]
    built = [kind(**settings | scale) for scale in scales]
    for operator in built:
        check_countable(operator)
        operator.check_parameters()  # so that a bad value is refused once, not for every file
    return built
