"""A row of texture for each nucleus in a stained section."""

import matplotlib.pyplot as plt
import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter
from skimage import color, data, feature, segmentation

from lbpkit import LBP, object_table, plot

section = data.immunohistochemistry()[192:, 192:]

# Any label image will do, such as Cellpose's. This one is a watershed of the blue stain.
stain = gaussian_filter(color.rgb2hed(section)[..., 0], 1.5)
inside = stain > np.quantile(stain, 0.8)
depth = gaussian_filter(distance_transform_edt(inside), 1)
seeds = np.zeros(inside.shape, int)
peaks = feature.peak_local_max(depth, min_distance=5, threshold_abs=2)
seeds[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
nuclei = segmentation.watershed(-depth, seeds, mask=inside)

table = object_table(color.rgb2gray(section), nuclei, LBP(8, 2, mapping="riu2"))
print(f"{len(table['label'])} nuclei, the smallest of {table['n_pixels'].min()} pixels")

# The last label counts the patterns that are neither flat nor an edge nor a spot.
graininess = np.full(nuclei.max() + 1, np.nan)
graininess[table["label"]] = table["lbp0_p8_r2_riu2_label9"]

figure, (left, right) = plt.subplots(1, 2, figsize=(8.6, 4), layout="constrained")
left.imshow(segmentation.mark_boundaries(section, nuclei, mode="inner"))
left.set_title("A section and its label image")
left.set_axis_off()
plot.heat_map(graininess[nuclei], color.rgb2gray(section), ax=right)
right.set_title("Share of irregular patterns")
figure.savefig("nuclei.png")
