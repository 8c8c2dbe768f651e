"""Pretrained networks as peers. They need ``pip install torch transformers``, and download once."""

from functools import cache

import numpy as np
import torch
from PIL import Image
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from transformers import AutoModel

from lbpkit._core.types import Array

NAMES = {"ResNet-50": "microsoft/resnet-50", "DINOv2-small": "facebook/dinov2-small"}
torch.set_num_threads(1)
torch.set_grad_enabled(False)


@cache
def _network(name: str) -> torch.nn.Module:
    return AutoModel.from_pretrained(NAMES[name]).eval().to(memory_format=torch.channels_last)


def _tensor(image: Array, side: int | None = None) -> torch.Tensor:
    picture = Image.fromarray(image).convert("RGB")
    if side:
        picture = picture.resize((side, side), Image.Resampling.BICUBIC)
    pixels = (np.asarray(picture) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    return torch.from_numpy(pixels.astype(np.float32)).unsqueeze(0).permute(0, 3, 1, 2)


def pooled(name: str, images: list[Array]) -> Array:
    def pool(image: Array) -> Array:
        output = _network(name)(_tensor(image, 224))
        parts = [output.pooler_output.ravel()]
        if name.startswith("DINO"):  # as its authors' classifiers do, beside the class token
            parts.append(output.last_hidden_state[0, 1:].mean(0))
        return torch.cat(parts).numpy()

    return np.array([*map(pool, images)])


def ridge() -> object:
    return make_pipeline(Normalizer(), RidgeClassifierCV(np.logspace(-2, 1, 4)))


class PatchCore:
    """Roth et al., 2022, on ResNet-50 at the images' own size, with a coreset of 1%."""

    def _patches(self, image: Array) -> torch.Tensor:
        network = _network("ResNet-50")
        first, second, third, _ = network.encoder.stages
        fine = second(first(network.embedder(_tensor(image))))
        pool = torch.nn.AvgPool2d(3, 1, 1)
        coarse = torch.nn.functional.interpolate(pool(third(fine)), fine.shape[2:], mode="bilinear")
        return torch.cat([pool(fine), coarse], 1)[0].flatten(1).T.contiguous()

    def fit(self, images: list[Array]) -> "PatchCore":
        patches = torch.cat([self._patches(each) for each in images])
        seeded = torch.Generator().manual_seed(0)
        sketch = patches @ torch.randn(patches.shape[1], 128, generator=seeded)
        squares, chosen = (sketch**2).sum(1), [0]
        gaps = torch.full_like(squares, torch.inf)
        while len(chosen) < len(patches) / 100:
            last = chosen[-1]
            gaps = torch.minimum(gaps, squares + squares[last] - 2 * (sketch @ sketch[last]))
            chosen.append(int(gaps.argmax()))
        self.memory = patches[chosen]
        return self

    def score_samples(self, images: list[Array]) -> Array:
        return -np.array(
            [torch.cdist(self._patches(at), self.memory).amin(1).max() for at in images]
        )
