"""Train on patches, then give every pixel of a scan a class and a probability."""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lbpkit import LBP, Histograms, plot, predict_map

photos = {name: getattr(data, name)() for name in ("brick", "grass", "gravel")}
corners = [(top, left) for top in range(0, 200, 24) for left in range(0, 480, 24)]
patches = [at[top:, left:][:32, :32] for at in photos.values() for top, left in corners]
names = np.repeat(list(photos), len(corners))
descriptor = Histograms([LBP(8, radius, mapping="u2") for radius in (1, 3)], norm="hellinger")
model = make_pipeline(descriptor, StandardScaler(), LogisticRegression(C=0.01)).fit(patches, names)

# The scan is made of the photos' other halves, and one corner has no data.
rows, columns = np.indices((256, 400))
truth = np.where(np.hypot(rows - 120, columns - 200) < 80, 1, 2 * (columns + rows / 2 > 260))
pixels = np.choose(truth, [photo[256:, :400] for photo in photos.values()])
scan = np.ma.MaskedArray(pixels, columns - rows > 320)

classes = predict_map(model, scan, full_size=True)
shares = predict_map(model, scan, response_method="predict_proba", full_size=True)
print(f"{(classes == model.classes_[truth]).mean():.0%} of the pixels are right")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.2), layout="constrained")
plot.class_map(classes, scan, ax=left).set_title("predict")
plot.heat_map(shares[..., 1], scan, ax=right).set_title("predict_proba, for grass")
figure.savefig("scan-map.png")
