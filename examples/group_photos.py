"""Group unlabeled face crops by person: ``python examples/group_photos.py [FOLDER]``.

Without a folder, it groups altered copies of six faces, which shows the steps and not the accuracy.
For whole photos, take the crops from ``lbpkit.crop_faces``.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from scipy import ndimage
from skimage import data
from sklearn.cluster import AgglomerativeClustering

import lbpkit as lk

#: Groups are joined while their photos are on average more alike. Raise it if people get merged.
LIKENESS = 0.07


def altered_copies():
    random = np.random.default_rng(0)
    for face in random.permutation(data.lfw_subset()[:6].repeat([5, 5, 4, 4, 3, 2], axis=0)):
        turned = ndimage.rotate(ndimage.zoom(face, 4), random.normal(0, 5), mode="nearest")
        yield turned * np.linspace(*random.uniform(0.4, 1, 2), turned.shape[1])


crops = lk.files.find_images(sys.argv[1]) if sys.argv[1:] else list(altered_copies())
rows = lk.FaceEmbedder(n_jobs=-1).transform(crops)
rows -= rows.mean(axis=0)  # what several people all share is the camera
grouping = AgglomerativeClustering(
    None, metric="precomputed", linkage="average", distance_threshold=1 - LIKENESS
)
people = grouping.fit_predict(1 - rows @ rows.T)
groups = sorted((np.flatnonzero(people == each) for each in set(people)), key=len, reverse=True)
print(f"{len(groups)} people, with {[len(group) for group in groups]} photos")

thumbnails = lk.Resize((64, 64))
figure, axes = plt.subplots(2, 3, figsize=(9, 1.8), layout="constrained")
for ax in axes.flat:
    ax.axis("off")
for ax, group in zip(axes.flat, groups, strict=False):
    ax.imshow(np.hstack(thumbnails.transform([crops[at] for at in group[:5]])), cmap="gray")
    ax.set(title=f"{len(group)} photos", xlim=(0, 5 * 64))
figure.savefig("photo-groups.png", dpi=100)
