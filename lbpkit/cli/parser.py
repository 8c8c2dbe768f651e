"""The commands, their arguments and their help."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from inspect import cleandoc

from .. import __version__
from . import options
from .options import at_least, pair, path, picture_path

_STATUSES = """\
'lbpkit COMMAND --help' gives a command's options and examples.

exit status: 0 all done; 1 done, but for what is named on standard error;
2 failed; 130 interrupted; 141 the reader of the output went away"""


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="lbpkit",
        description="Classify and inspect textures, and name faces, with Local Binary Patterns.",
        epilog=_STATUSES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"lbpkit {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module, add_arguments, summary in (
        ("train", "train", _train, "learn to classify or segment textures, or to find flaws"),
        ("predict", "predict", _predict, "apply a trained model to some images"),
        ("extract", "extract", _extract, "write the features of a folder of images to a file"),
        ("evaluate", "evaluate", _evaluate, "compare the ready-made methods on your own classes"),
        ("enroll", "enroll", _enroll, "add people's photos to a gallery"),
        ("identify", "identify", _identify, "name every face in some photos or videos"),
        ("forget", "forget", _forget, "remove people or photos from a gallery"),
        ("list", "roster", _list, "list the people or the photos in a gallery"),
        ("compare", "compare", _compare, "tell whether two photos show one person"),
        ("show", "show", _show, "draw an image's labels and their histogram"),
        ("bench", "bench", options.add_format, "measure the kernels' speed on this machine"),
    ):
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            formatter_class=RawDescriptionHelpFormatter,
        )
        command.set_defaults(module=module)
        add_arguments(command)
        command.epilog = cleandoc(command.epilog or "")
    return parser


def _train(parser: ArgumentParser) -> None:
    parser.epilog = """
        examples:
          lbpkit train textures -o textures.lbpkit
          lbpkit train good_parts -o parts.lbpkit --defects
          lbpkit train scans -o regions.lbpkit --scribbles strokes"""
    add = parser.add_argument
    add(
        "folders",
        type=path,
        nargs="+",
        metavar="FOLDER",
        help="a subfolder of images for each class; with --defects or --scribbles, just images",
    )
    add("-o", "--output", type=path, required=True, metavar="MODEL", help="the file to write")
    one = parser.add_mutually_exclusive_group().add_argument
    one(
        "--no-augment",
        action="store_true",
        help="let scale, sharpness and noise tell classes apart",
    )
    one("--defects", action="store_true", help="the images show good parts: learn to find flaws")
    one(
        "--scribbles",
        type=path,
        metavar="FOLDER",
        help="learn to segment, from the label images there that are named as the images are",
    )
    _add_false_alarm_rate(parser, "0.01")
    add(
        "--cell-size",
        type=at_least(4),
        metavar="PIXELS",
        help="with --scribbles (default: 4 to 32)",
    )
    options.add_jobs(parser)


def _predict(parser: ArgumentParser) -> None:
    parser.epilog = """
        A classifier gives each image's label and its probability. A defect model gives a
        verdict, a score that is negative for flawed parts, and the box of the worst flaw.
        A segmenter gives each label's share of the image.

        examples:
          lbpkit predict textures.lbpkit new_photos --csv > labels.csv
          lbpkit predict parts.lbpkit today --draw marked
          lbpkit predict regions.lbpkit scans --labels regions"""
    add = parser.add_argument
    add("model", type=path, metavar="MODEL", help="a file from train")
    add("sources", type=path, nargs="+", metavar="FILE", help="images, or folders of them")
    add("--draw", type=path, metavar="FOLDER", help="put copies with the answers drawn in here")
    add("--labels", type=path, metavar="FOLDER", help="put a segmenter's label images in here")
    _add_false_alarm_rate(parser, "the model's")
    options.add_format(parser)
    options.add_jobs(parser)


def _add_false_alarm_rate(parser: ArgumentParser, default: str) -> None:
    text = f"the share of good parts that may be called flawed (default: {default})"
    parser.add_argument("--false-alarm-rate", type=float, metavar="RATE", help=text)


def _extract(parser: ArgumentParser) -> None:
    parser.epilog = """
        examples:
          lbpkit extract faces -o features.npz --radius 2 --grid 8x8
          lbpkit extract textures -o features.csv --operator completed --radius 1,2,4
          lbpkit extract images -o nuclei.csv --objects masks --radius 1,3"""
    add = parser.add_argument
    add("folder", type=path, metavar="FOLDER", help="images; a subfolder's name is their label")
    add(
        "-o",
        "--output",
        type=options.path_ending(".npz", ".csv"),
        required=True,
        metavar="FILE",
        help="the .npz or .csv file to write",
    )
    add(
        "--color",
        choices=("rgb", "hsv", "ycbcr", "opponent"),
        help="describe each channel of this color space (default: gray)",
    )
    add("--resize", type=pair, metavar="HEIGHTxWIDTH", help="resize each image first")
    add(
        "--norm",
        choices=("l1", "l2", "hellinger", "none"),
        default="l1",
        help="shares, unit length, roots of shares (for linear models), or counts (default: l1)",
    )
    options.add_jobs(parser)
    options.add_operator(parser, volumes=True)
    group = parser.add_argument_group("regions (default: the whole image)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--grid", type=pair, metavar="ROWSxCOLUMNS", help="a histogram for each cell")
    add("--windows", type=at_least(1), metavar="SIZE", help="a histogram for each square window")
    add(
        "--objects",
        type=path,
        metavar="FOLDER",
        help="a row for each object, from the label image there that is named as its image is",
    )
    group.add_argument(
        "--stride", type=at_least(1), metavar="N", help="the windows' step (default: their size)"
    )
    group.add_argument(
        "--channel-axis",
        type=int,
        metavar="N",
        help="with --objects, the axis of the channels, where a file does not name it",
    )


def _evaluate(parser: ArgumentParser) -> None:
    parser.epilog = """
        methods:
          texture     the classifier behind train and predict
          grid        LBP histograms on an 8x8 grid, nearest neighbor (Ahonen et al.)
          keypoints   LBP histograms at Gabor keypoints (Lenc & Kral)
          windows     the votes of ranked 7x7 windows (Andreu et al.)
          recognizer  the face recognizer behind enroll and identify

        examples:
          lbpkit evaluate faces
          lbpkit evaluate textures --methods texture,grid --confusion confusion.png
          lbpkit evaluate textures --methods texture --groups 'sample[0-9]+'
        """
    add = parser.add_argument
    add("folder", type=path, metavar="FOLDER", help="one subfolder of images for each class")
    add(
        "--methods",
        type=options.methods,
        default=options.METHODS,
        metavar="A,B",
        help="which to compare (default: all)",
    )
    add("--folds", type=at_least(2), default=5, metavar="K", help="how many folds (default: 5)")
    add("--seed", type=at_least(0), default=0, metavar="N", help="shuffles the folds (default: 0)")
    add(
        "--groups",
        type=options.pattern,
        nargs="?",
        const=options.SUBFOLDER,
        metavar="PATTERN",
        help="keep near copies in one fold: the images of a subfolder within a class, or those "
        "whose paths have the same match of this regular expression",
    )
    add("--detect", action="store_true", help="use the largest face in each image")
    add("--confusion", type=picture_path, metavar="PICTURE", help="draw the best method's mistakes")
    options.add_format(parser)
    options.add_jobs(parser)


def _enroll(parser: ArgumentParser) -> None:
    parser.epilog = """
        A photo that its person already has adds nothing. A photo with several faces is
        skipped, since the name could go to the wrong one.

        examples:
          lbpkit enroll people.gallery photos
          lbpkit enroll people.gallery ada1.jpg ada2.jpg --name 'Ada Lovelace'"""
    add = parser.add_argument
    add("gallery", type=path, metavar="GALLERY", help="the gallery file, made if it is missing")
    add(
        "sources",
        type=path,
        nargs="+",
        metavar="SOURCE",
        help="a folder with a subfolder for each person; with --name, photos or folders of them",
    )
    add("--name", help="the one person whom all the photos show")
    _add_largest(parser)
    options.add_detection(parser)
    options.add_jobs(parser)


def _identify(parser: ArgumentParser) -> None:
    parser.epilog = """
        A score runs from -1 to 1, and higher is closer. A stranger gets no name.

        examples:
          lbpkit identify people.gallery party.jpg --draw named
          lbpkit identify people.gallery archive --csv > names.csv
          lbpkit identify people.gallery door.mp4 --every 0.5"""
    add = parser.add_argument
    add("gallery", type=path, metavar="GALLERY", help="a gallery file from enroll")
    add("sources", type=path, nargs="+", metavar="FILE", help="photos, folders of them, or videos")
    text = "of a video, take one frame in so many seconds (default: all)"
    add("--every", type=options.seconds, default=0, metavar="SECONDS", help=text)
    add("--draw", type=path, metavar="FOLDER", help="put copies with the names drawn in here")
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--false-accept-rate",
        type=float,
        metavar="RATE",
        help="the share of strangers that may get a name (default: the gallery's, at first 0.01)",
    )
    group.add_argument(
        "--threshold", type=float, metavar="SCORE", help="name the faces that score above this"
    )
    group.add_argument(
        "--closest", action="store_true", help="give every face the closest name, strangers too"
    )
    options.add_detection(parser)
    options.add_format(parser)
    options.add_jobs(parser)


def _forget(parser: ArgumentParser) -> None:
    parser.epilog = """
        examples:
          lbpkit forget people.gallery 'Ada Lovelace'
          lbpkit forget people.gallery 'Ada Lovelace' --photo 3fa9c01b7e"""
    parser.add_argument("gallery", type=path, metavar="GALLERY", help="the gallery file")
    parser.add_argument("names", nargs="+", metavar="NAME", help="a name as list prints it")
    text = "remove only this photo, as list --photos names it; may be repeated"
    parser.add_argument("--photo", action="append", help=text)
    options.add_jobs(parser)


def _list(parser: ArgumentParser) -> None:
    parser.add_argument("gallery", type=path, metavar="GALLERY", help="the gallery file")
    text = "a row for each photo, with its likeness to its person's others"
    parser.add_argument("--photos", action="store_true", help=text)
    parser.add_argument("--draw", type=path, metavar="FOLDER", help="also put the photos in here")
    options.add_format(parser)


def _compare(parser: ArgumentParser) -> None:
    parser.epilog = """
        The rate holds for photos that were taken apart. Strangers before one camera are
        called the same far more often.

        example:
          lbpkit compare badge.jpg selfie.jpg"""
    add = parser.add_argument
    add("first", type=path, metavar="A", help="a photo of one face")
    add("second", type=path, metavar="B", help="another")
    text = "the share of pairs of strangers that may be called the same (default: 0.01)"
    add("--false-accept-rate", type=float, default=0.01, metavar="RATE", help=text)
    _add_largest(parser)
    options.add_detection(parser)
    options.add_format(parser)


def _add_largest(parser: ArgumentParser) -> None:
    text = "of several faces in a photo, take the largest"
    parser.add_argument("--largest", action="store_true", help=text)


def _show(parser: ArgumentParser) -> None:
    parser.epilog = """
        example:
          lbpkit show portrait.png -o picture.png --radius 2 --grid 8x8"""
    add = parser.add_argument
    add("image", type=path, metavar="IMAGE", help="the image to label")
    add(
        "-o",
        "--output",
        type=picture_path,
        required=True,
        metavar="PICTURE",
        help="the .png, .jpg, .svg or .pdf file to write",
    )
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--grid", type=pair, metavar="ROWSxCOLUMNS", help="draw a grid's cells")
    group.add_argument("--keypoints", action="store_true", help="draw the Gabor keypoints")
    options.add_operator(parser)
