"""Train a detector of coins on one half of a photo, and find those of the other half in clutter."""

import matplotlib.pyplot as plt
import numpy as np
from scipy import ndimage
from skimage import data, measure, morphology, transform

import lbpkit as lk

photo = data.coins()
outlines = ndimage.binary_fill_holes(morphology.closing(photo > 125, morphology.disk(3)))
coins = [each for each in measure.regionprops(measure.label(outlines)) if 800 < each.area < 3500]
known, unseen = coins[::2], coins[1::2]
random = np.random.default_rng(0)


def drop(coin, scene, top, left, side):
    """Lay a coin on a scene, turned at random."""
    face = transform.resize(photo[coin.slice], (side, side), preserve_range=True)
    face = transform.rotate(face, random.uniform(0, 360), mode="edge")
    inside = np.hypot(*np.indices(face.shape) - (side - 1) / 2) < side / 2
    scene[top : top + side, left : left + side][inside] = face[inside]


gray = lk.ConvertColor("gray", order="rgb")
scenes = [data.brick(), data.grass(), data.gravel(), data.camera(), data.page(), data.text()]
scenes += gray.transform([data.astronaut(), data.chelsea(), data.rocket()])
scenes += [ndimage.zoom(scene[100:300, 100:300], 2.5) for scene in scenes[-3:]]
scenes += [data.moon(), data.clock(), data.cell(), data.microaneurysms()]
backgrounds = [np.rot90(scene, turns) for turns in range(4) for scene in scenes]

# Each crop shows a coin of 40 pixels, and an eighth of that around it.
crops = []
for number in range(300):
    scene = backgrounds[number % len(backgrounds)]
    top, left = random.integers(np.subtract(scene.shape, 50))
    crops.append(scene[top : top + 50, left : left + 50].copy())
    drop(known[number % len(known)], crops[-1], 5, 5, 40)
detector = lk.CascadeDetector(margin=0.125, n_jobs=-1).fit(crops, backgrounds)

table = gray.transform([data.coffee()])[0]
for number, coin in enumerate(unseen):
    top, left = np.multiply(divmod(number, 4), (125, 145)) + random.integers(10, 50, 2)
    drop(coin, table, top, left, random.integers(30, 75))
boxes, scores = detector.detect(table)
print(f"{len(boxes)} boxes for {len(unseen)} coins")

figure, axes = plt.subplots(figsize=(6, 4), layout="constrained")
axes.imshow(table, cmap="gray")
for top, left, height, width in boxes:
    axes.add_patch(plt.Rectangle((left, top), width, height, fill=False, color="gold", linewidth=2))
axes.set_axis_off()
figure.savefig("coins.png")
