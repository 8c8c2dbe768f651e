"""Find flaws in a surface, having seen only sound parts of it."""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data

from lbpkit import DefectDetector, plot

grass = data.grass()
sound = [piece for strip in np.vsplit(grass[:384], 3) for piece in np.hsplit(strip, 4)]
detector = DefectDetector(false_alarm_rate=0.1).fit(sound)

# Two flaws, drawn in: a stain and a wire.
surface = grass[384:].copy()
rows, columns = np.indices(surface.shape)
surface[np.hypot(rows - 70, (columns - 130) / 1.6) < 14] //= 3
surface[(abs(rows - 60 - 12 * np.sin(columns / 20)) < 2) & (abs(columns - 370) < 40)] = 0

figure, (upper, lower) = plt.subplots(2, 1, figsize=(7, 3.8), layout="constrained")
upper.imshow(surface, cmap="gray", vmin=0, vmax=255)
upper.set_title("locate")
upper.set_axis_off()
for top, left, height, width in detector.locate(surface):
    print(f"A flaw around row {top + height // 2}, column {left + width // 2}")
    upper.add_patch(plt.Rectangle((left, top), width, height, fill=False, color="red", lw=2))
plot.heat_map(detector.defect_map(surface), ax=lower).set_title("defect_map")
figure.savefig("defect-map.png")
