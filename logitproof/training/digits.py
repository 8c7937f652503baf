"""The MNIST digits that ship with the package. Their credit and licence are in `mnist/LICENSE.md`."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from logitproof.language.source import InputError

SIDE = 28


def pixels(images: np.ndarray) -> np.ndarray:
    """Each image as one row, from 0 for paper to 1 for ink."""
    return images.reshape(len(images), SIDE * SIDE) / 255


def intensity(images: np.ndarray) -> np.ndarray:
    """The mean ink of each image."""
    return images.mean(axis=(1, 2)) / 255


def symmetry(images: np.ndarray) -> np.ndarray:
    """Minus the mean distance of each image from its two mirror images; 0 if it equals both."""
    signed = images.astype(np.int16)
    distance = np.abs(signed - signed[:, ::-1]) + np.abs(signed - signed[:, :, ::-1])
    return -distance.mean(axis=(1, 2)) / (2 * 255)


FEATURES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "pixels": pixels,
    "intensity": intensity,
    "symmetry": symmetry,
}


@cache
def images(held_out: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Read-only 28 x 28 bytes and their digits, which run 0, 1, ..., 9, 0, 1, ..."""
    part = "test" if held_out else "train"
    with (files(__package__) / "mnist" / "digits.npz").open("rb") as file, np.load(file) as archive:
        pictures, labels = archive[f"{part}_images"], archive[f"{part}_labels"].astype(np.int64)
    pictures.flags.writeable = labels.flags.writeable = False
    return pictures, labels


def load_digits(
    classes: Sequence[int] = range(10), features: str | Sequence[str] = "pixels", held_out: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """A float64 matrix of features and the digit of each row: 400 rows a class, or 100 held out."""
    names = [features] if isinstance(features, str) else list(features)
    if not names or not set(names) <= set(FEATURES):
        raise InputError(f"the digits have the features {', '.join(FEATURES)}; got {names}")
    if not set(classes) <= set(range(10)):
        raise InputError(f"the digits have the classes 0 to 9; got {list(classes)}")
    pictures, labels = images(held_out)
    chosen = np.isin(labels, list(classes))
    return np.column_stack([FEATURES[name](pictures[chosen]) for name in names]), labels[chosen]
