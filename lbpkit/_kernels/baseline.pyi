# Every level has these functions. They trust their arguments: callers check and allocate.
from typing import Any, TypeAlias

from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]

CONSTANTS: dict[str, int]
MAPPINGS: dict[str | None, int]
METRICS: dict[str, int]
NORMS: dict[str | None, int]
VIEWS: dict[str, int]

def best_level() -> int: ...
def bound_sizes(values: _Array, signs: bool) -> float: ...
def recover_bytes(values: _Array, factor: float, divisor: float, out: _Array) -> bool: ...
def scale_to_unit(images: _Array, ends: _Array, out: _Array) -> None: ...
def add_up(images: _Array, totals: _Array) -> None: ...
def sign_codes(
    images: _Array,
    taps: _Array,
    reflect: bool,
    polarity: int,
    offset: float,
    opposed: bool,
    mapping: str | None,
    labels: _Array,
    start: int,
    stop: int,
) -> None: ...
def neighbor_statistic(
    images: _Array,
    taps: _Array,
    reflect: bool,
    statistic: str,
    values: _Array,
    start: int,
    stop: int,
) -> None: ...
def magnitude_codes(
    images: _Array,
    taps: _Array,
    reflect: bool,
    thresholds: _Array,
    mapping: str | None,
    labels: _Array,
    start: int,
    stop: int,
) -> None: ...
def uniform_labels(codes: _Array, points: int, mapping: str | None, labels: _Array) -> None: ...
def look_up(codes: _Array, table: _Array, labels: _Array) -> None: ...
def nearest_patterns(codes: _Array, patterns: _Array, labels: _Array) -> None: ...
def list_necklaces(points: int, step: int, marks: _Array) -> None: ...
def rotation_ranks(
    codes: _Array, points: int, marks: _Array, step: int, labels: _Array
) -> None: ...
def count_edges(values: _Array, edges: _Array, labels: _Array) -> None: ...
def count_boxes(
    labels: _Array, boxes: _Array, norm: str | None, out: _Array, start: int, stop: int
) -> None: ...
def normalize_counts(counts: _Array, norm: str | None, out: _Array) -> None: ...
def count_windows(
    labels: _Array,
    sizes: tuple[int, ...],
    strides: tuple[int, ...],
    strip: int,
    norm: str | None,
    out: _Array,
) -> None: ...
def find_runs(objects: _Array, first: int, runs: _Array) -> int: ...
def tally_objects(runs: _Array, tallies: _Array) -> bool: ...
def count_runs(labels: _Array, first: int, runs: _Array, rows: _Array, counts: _Array) -> None: ...
def add_up_magnitudes(
    images: _Array,
    taps: _Array,
    reflect: bool,
    counted: _Array | None,
    totals: _Array,
    start: int,
    stop: int,
) -> None: ...
def completed_labels(
    images: _Array,
    taps: _Array,
    reflect: bool,
    thresholds: _Array,
    levels: _Array,
    mapping: str | None,
    n_codes: int,
    labels: _Array,
    start: int,
    stop: int,
) -> None: ...
def smooth_to_levels(
    images: _Array, ends: _Array, taps: _Array, out: _Array, start: int, stop: int
) -> None: ...
def slide_ranks(images: _Array, size: int, out: _Array, start: int, stop: int) -> None: ...
def rank_windows(
    images: _Array, size: int, stride: int, dense: bool, out: _Array, start: int, stop: int
) -> None: ...
def filter_image(
    image: _Array,
    taps: _Array,
    odd: _Array,
    mix: _Array,
    n_channels: int,
    out: _Array,
    start: int,
    stop: int,
) -> None: ...
def derive_views(images: _Array, names: Any, views: _Array, halves: _Array | None) -> None: ...
def direction_sums(images: _Array, mask: _Array | None, side: int, out: _Array) -> None: ...
def square_medians(
    padded: _Array, side: int, bits: int, out: _Array, start: int, stop: int
) -> None: ...
def two_ring_codes(
    outer: _Array,
    outer_places: _Array,
    inner: _Array,
    inner_places: _Array,
    slack: float,
    out: _Array,
    start: int,
    stop: int,
) -> None: ...
def to_levels(images: _Array, ends: _Array, out: _Array) -> None: ...
def ring_contrasts(levels: _Array, far: int, near: int, out: _Array) -> None: ...
def add_up_grades(levels: _Array, contrasts: _Array, totals: _Array) -> None: ...
def join_grades(
    levels: _Array, contrasts: _Array, signs: _Array, bounds: _Array, n_signs: int, out: _Array
) -> None: ...
def weigh_boxes(
    labels: _Array, weights: _Array, boxes: _Array, out: _Array, start: int, stop: int
) -> None: ...
def count_values(
    values: _Array,
    mask: _Array | None,
    boxes: _Array,
    step: int,
    low: float,
    high: float,
    rooted: bool,
    bins: int,
    out: _Array,
) -> None: ...
def zone_distances(rows: _Array, zones: _Array, maps: _Array, out: _Array) -> None: ...
def multiply(left: _Array, right: _Array, out: _Array) -> None: ...
def dot_rows(rows: _Array, vector: _Array, out: _Array) -> None: ...
def scan_fiducial(responses: _Array, side: int, floors: _Array, places: _Array) -> int: ...
def cluster_points(points: _Array, draws: _Array, rounds: int, centers: _Array) -> None: ...
def pack_blocks(vectors: _Array, order: _Array, blocks: _Array, totals: _Array) -> None: ...
def search_reals(
    probes: _Array,
    probe_positions: _Array | None,
    blocks: _Array,
    totals: _Array,
    positions: _Array | None,
    indices: _Array,
    first_index: int,
    groups: _Array,
    metric: str,
    radius: float,
    best: _Array,
    nearest: _Array | None,
    reciprocals: _Array | None,
) -> None: ...
def pack_reciprocals(blocks: _Array, words: _Array) -> None: ...
def search_bytes(
    probes: _Array,
    bin_orders: _Array,
    probe_positions: _Array | None,
    blocks: _Array,
    positions: _Array | None,
    indices: _Array,
    first_index: int,
    metric: str,
    costs: _Array,
    edges: _Array,
    units: _Array,
    tables: _Array,
    radius: float,
    best: _Array,
    nearest: _Array | None,
) -> None: ...
def warp_image(image: _Array, matrix: _Array, out: _Array) -> None: ...
def dot_bytes(vectors: _Array, rows: _Array, out: _Array) -> None: ...
def count_softly(
    labels: _Array,
    strips: _Array,
    downs: _Array,
    order: _Array,
    lefts: _Array,
    sides: _Array,
    out: _Array,
) -> None: ...
def halve(image: _Array, out: _Array) -> None: ...
def cut_patches(
    pixels: _Array, planes: _Array, firsts: _Array, places: _Array, zoom: float, out: _Array
) -> None: ...
def suppress(places: _Array, height: float, width: float, reach: float, kept: _Array) -> None: ...
def find_windows(
    planes: _Array,
    offsets: _Array,
    tables: _Array,
    limits: _Array,
    owners: _Array,
    pitch: int,
    only_best: bool,
    found: _Array,
) -> int: ...
def weigh_codes(codes: _Array, chosen: _Array, weights: _Array, out: _Array) -> None: ...
def sum_rows(labels: _Array, width: int, corners: _Array, table: _Array, out: _Array) -> None: ...
def convert_colors(
    pixels: _Array, bgr: bool, space: str, out: _Array, start: int, stop: int
) -> None: ...
def resample_across(
    image: _Array, spans: _Array, weights: _Array, out: _Array, start: int, stop: int
) -> None: ...
def resample_down(
    image: _Array, spans: _Array, weights: _Array, out: _Array, start: int, stop: int
) -> None: ...
