"""Tell two made-up materials apart in a volume with thick slices, where one slice cannot."""

import matplotlib.pyplot as plt
import numpy as np
from scipy.ndimage import gaussian_filter

from lbpkit import SphericalLBP, object_table, plot

spacing = np.array([2, 1, 1])  # millimeters
noise = np.random.default_rng(0).normal(size=(48, 96, 160))
foam, fibers = (gaussian_filter(noise, (along, 1.5, 1.5) / spacing) for along in (1.5, 12))
frames, rows, columns = np.indices(noise.shape) * spacing[:, None, None, None]
inclusion = np.sqrt((frames - 48) ** 2 + (rows - 48) ** 2 + (columns - 80) ** 2) < 38
volume = np.where(inclusion, fibers / fibers.std(), foam / foam.std())

operator = SphericalLBP(radius=3, spacing=tuple(spacing))
labels = operator(volume)
table = object_table(volume, 1 + inclusion, operator)
outside, inside = np.array(list(table.values())[2:]).T

# How much more often each voxel's label occurs in the inclusion, averaged around it.
evidence = gaussian_filter(np.log((inside + 1e-5) / (outside + 1e-5))[labels], 4 / spacing)
print(f"{np.mean((evidence > 0) == inclusion):.0%} of the voxels are on the right side")

figure, axes = plt.subplots(1, 3, figsize=(11, 2.6), layout="constrained")
axes[0].imshow(volume[24], cmap="gray")
axes[0].set_title("One slice")
axes[1].imshow(volume[:, 48], cmap="gray", aspect=2)
axes[1].set_title("Across the slices")
for ax in axes[:2]:
    ax.set_axis_off()
plot.heat_map(evidence[24], ax=axes[2]).set_title("That slice, by SphericalLBP")
figure.savefig("volume.png")
