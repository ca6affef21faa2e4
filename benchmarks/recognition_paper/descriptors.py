"""What the discriminant should look at, judged on folds of the training file alone."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.recognition_paper.sets import DataSet, Rows
from lisa_studio.boxes import Boxes
from lisa_studio.engine.detection.pyramid import Components, Pyramid
from lisa_studio.engine.recognition.augment import describe_with_copies
from lisa_studio.engine.recognition.discriminant import JITTER, Parts, fit_directions
from lisa_studio.engine.recognition.examples import Examples
from lisa_studio.engine.recognition.extraction import CENTRED, Extractor, Framing, picture_of
from lisa_studio.engine.recognition.holdout import FOLDS, families_of, folds_of
from lisa_studio.engine.recognition.registration import Template
from lisa_studio.engine.verifier.crops import crop_sides
from lisa_studio.engine.verifier.network import Layer, Network
from lisa_studio.engine.verifier.verifier import Verifier
from lisa_studio.progress import silent

MOST_ACTIVATIONS = 2500  # the verifier's first layer with no more outputs than this is taken
CHOICES = {
    "HOG, not registered": ("unregistered",),
    "HOG": ("whole",),
    "the verifier's features": ("verifier",),
    "HOG at two scales and binary patterns (the default)": Parts._fields,
    "those and the verifier's features": (*Parts._fields, "verifier"),
}


def compare(sets: dict[str, DataSet]) -> Rows:
    rows: dict[str, dict[str, object]] = {name: {"descriptor": name} for name in CHOICES}
    for data in (sets["identities"], sets["signs"]):
        examples = data.recognizer.examples
        described = _described(data)
        folds = folds_of(examples, families_of(examples))
        for name, parts in CHOICES.items():
            right = _held_out(examples, folds, [described[part] for part in parts])
            rows[name][data.name] = f"{right.mean():.3f} ({right.sum():,} of {len(right):,})"
    return list(rows.values())


def _described(data: DataSet) -> dict[str, np.ndarray]:
    """Each as (copies, examples, length)."""
    examples = data.recognizer.examples
    verifier = data.detector.model.verifier
    assert verifier
    parts = Parts.over(examples.extractor)
    template = Template.of(examples.extractor, examples.crops)
    registered = list(map(template.register, examples.crops))
    ways = {name: (part.describe, registered) for name, part in parts._asdict().items()} | {
        "unregistered": (parts.whole.describe, [CENTRED] * len(examples)),
        "verifier": (_activations(verifier, examples.extractor), registered),
    }
    described = {name: describe_with_copies(examples, *way, JITTER, silent) for name, way in ways.items()}
    return {name: each.reshape(*each.shape[:2], -1) for name, each in described.items()}


def _activations(verifier: Verifier, extractor: Extractor) -> Callable[[Components, Framing], np.ndarray]:
    """Square roots of shares, as the histograms are. A last layer that changes nothing makes the map the output."""
    layers = verifier.network.layers
    sides = verifier.network.sides[1:]
    counts = [side**2 * len(layer.biases) for side, layer in zip(sides, layers, strict=True)]
    last = next(number for number, count in enumerate(counts) if count <= MOST_ACTIVATIONS)
    identity = np.eye(counts[last], dtype=np.float32).reshape(sides[last], sides[last], -1, counts[last])
    flatten = Layer(identity, np.zeros(counts[last], np.float32), 1, 0)
    cut = replace(verifier, network=Network(verifier.network.side, (*layers[: last + 1], flatten)))

    def describe(crop: Components, framing: Framing) -> np.ndarray:
        box = Boxes.of(extractor.framed_box(extractor.box_in_crop, framing))
        (outputs,) = cut.outputs(*cut.crops(Pyramid(picture_of(crop)), box, crop_sides(box, cut.margin)))
        return 255 * np.sqrt(outputs / (outputs.mean() + 1e-6))

    return describe


def _held_out(examples: Examples, folds: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
    """Whether each example is named rightly by the other folds, if they have its category."""
    described = np.concatenate(parts, axis=2)
    lengths = np.array([part.shape[2] for part in parts])
    rights = []
    for fold in range(FOLDS):
        kept, labels = np.unique(examples.labels[folds != fold], return_inverse=True)
        weights, centre = fit_directions(described[:, folds != fold], labels, lengths)
        asked = (folds == fold) & np.isin(examples.labels, kept)
        rights.append(kept[((described[0, asked] - centre) @ weights.T).argmax(axis=1)] == examples.labels[asked])
    return np.concatenate(rights)
