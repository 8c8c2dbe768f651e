"""``lbpkit show``: a picture of what an operator makes of an image."""

from argparse import Namespace

from ... import Grid, Histograms, plot
from ..._core.stacks import Stack
from ...plot.canvas import photo, show
from ..operators import build_operators
from ..output.console import Status
from ..output.figures import caption, new_figure, save_figure
from ..output.paths import check_output


def run(args: Namespace) -> Status:
    operators = build_operators(args)
    image = Stack.of_image(args.image).masked()[0]
    check_output(args.output, [args.image])

    figure = new_figure()
    width = 3.4 * min(max(image.shape[1] / image.shape[0], 0.6), 2)
    figure.set_size_inches(2 * width + 7, 3.6 * len(operators))
    rows = figure.subplots(len(operators), 3, squeeze=False, width_ratios=[width, width, 7])
    for operator, (left, middle, right) in zip(operators, rows, strict=True):
        if args.grid:
            plot.regions(image, Grid(*args.grid), ax=left)
        elif args.keypoints:
            plot.keypoints(image, ax=left)
        else:
            show(left, photo(image))
        left.set_title(caption(args.image.name, 32))
        radius = f", radius {operator.get_params()['radius']:g}" if args.radius else ""
        plot.labels(operator(image), ax=middle).set_title(f"{type(operator).__name__}{radius}")
        shares = Histograms(operator).transform([image])[0]
        plot.histogram(shares, operator, ax=right).set_ylabel("share of pixels")
    save_figure(figure, args.output)
    return Status.DONE
