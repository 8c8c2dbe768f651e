include "common.pxi"
include "filtering/passes.pxi"
include "filtering/separable.pxi"
include "filtering/products.pxi"
include "filtering/byte_products.pxi"
include "filtering/warping.pxi"
include "filtering/fiducial.pxi"
include "filtering/views.pxi"
include "filtering/directions.pxi"
include "filtering/medians.pxi"
include "labeling/mappings.pxi"
include "labeling/uniform.pxi"
include "labeling/sampler.pxi"
include "labeling/ties.pxi"
include "labeling/integer_signs.pxi"
include "labeling/real_signs.pxi"
include "labeling/signs.pxi"
include "labeling/slopes.pxi"
include "labeling/differences.pxi"
include "labeling/grades.pxi"
include "labeling/two_rings.pxi"
include "labeling/ranking.pxi"
include "counting/histograms.pxi"
include "counting/objects.pxi"
include "counting/weighted.pxi"
include "counting/soft.pxi"
include "search/kmeans.pxi"
include "search/blocks.pxi"
include "search/occupied.pxi"
include "search/distances.pxi"
include "search/sieve.pxi"
include "search/zones.pxi"
include "detection/places.pxi"
include "detection/cascade.pxi"
include "detection/networks.pxi"

# Python reads these numbers from here. Choices, such as a norm, reach the kernels by name.
CONSTANTS = {
    "MOST_POINTS": MOST_POINTS,
    "BYTE_RANGE": BYTE_RANGE,
    "CELLS": CELLS,
    "LANES": LANES,
    "BYTE_LANES": BYTE_LANES,
    "CELL_SIDE": CELL_SIDE,
    "STAGE_SIZE": STAGE_SIZE,
    "MOST_PENALTY": MOST_PENALTY,
}
