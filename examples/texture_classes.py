"""Name textures from four examples each, however the probes were photographed."""

import matplotlib.pyplot as plt
import numpy as np
from scipy import ndimage
from skimage import data

from lbpkit import TextureClassifier

photos = {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel()}
examples = [piece for photo in photos.values() for piece in np.hsplit(photo[:200], 4)]
model = TextureClassifier().fit(examples, np.repeat(list(photos), 4))

changes = {
    "as it is": lambda image: image,
    "turned": lambda image: ndimage.rotate(image, 35, reshape=False, mode="mirror"),
    "closer": lambda image: ndimage.zoom(image, 1.5),
    "blurred": lambda image: ndimage.gaussian_filter(image, 1.5),
    "noisy": lambda image: np.random.default_rng(0).normal(image, 12),
    "lit from one side": lambda image: image * np.linspace(0.4, 1.3, image.shape[1]),
}
figure, axes = plt.subplots(3, 6, figsize=(8, 4.8), layout="constrained")
right = 0
for row, (truth, photo) in zip(axes, photos.items(), strict=True):
    for ax, (name, change) in zip(row, changes.items(), strict=True):
        probe = change(photo[320:448, 200:328])[:128, :128]
        shares = model.predict_proba([probe])[0]
        right += (label := model.classes_[shares.argmax()]) == truth
        ax.imshow(probe, cmap="gray", vmin=0, vmax=255)
        ax.set(xticks=[], yticks=[], xlabel=f"{label} {shares.max():.0%}")
        ax.set_title(name if truth == "brick" else "", fontsize=10)
print(f"{right} of {axes.size} are right")
figure.savefig("texture-classes.png", dpi=80)
