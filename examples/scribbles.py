"""Segment a collage from one stroke on each texture, and then another that has no strokes."""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data

from lbpkit import TextureSegmenter, plot

photos = [data.brick(), data.grass(), data.gravel()]
rows, columns = np.indices((256, 512))
wave = rows - 128 - 45 * np.sin(columns / 60)
truths = [
    np.where(np.hypot(rows - 128, columns - 256) < 85, 3, 1 + (wave > 0)),
    1 + (columns + wave // 2).astype(int).clip(0, 509) // 170,
]
first, second = (
    np.choose(truth - 1, [photo[top : top + 256] for photo in photos])
    for truth, top in zip(truths, (0, 256), strict=True)
)

scribbles = np.zeros((256, 512), int)
scribbles[24:28, 40:470], scribbles[228:232, 40:470], scribbles[126:130, 195:315] = 1, 2, 3
model = TextureSegmenter().fit([first], [scribbles])

figure, axes = plt.subplots(2, 2, figsize=(9.5, 4.2), layout="constrained")
colors = {1: "#0072b2", 2: "#e69f00", 3: "#009e73"}
marks = np.ma.masked_equal(scribbles, 0)
plot.class_map(marks, first, colors=colors, ax=axes[0, 0]).set_title("Three strokes")
axes[1, 0].imshow(second, cmap="gray", vmin=0, vmax=255)
axes[1, 0].set_title("No strokes")
axes[1, 0].set_axis_off()
for ax, image, truth in zip(axes[:, 1], (first, second), truths, strict=True):
    labels = model.predict([image])[0]
    print(title := f"{np.mean(labels == truth):.0%} of the pixels are right")
    plot.class_map(labels, image, colors=colors, ax=ax).set_title(title)
figure.savefig("scribbles.png", dpi=80)
