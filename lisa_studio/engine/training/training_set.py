"""The pixels that training keeps in memory: a crop around each object, and a bounded amount of background."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lisa_studio.boxes import Boxes
from lisa_studio.engine.detection.pyramid import Components, components_of, halve, octave_above
from lisa_studio.engine.kernels import map_on_threads
from lisa_studio.engine.training.clutter import clutter_images
from lisa_studio.engine.training.images import TrainingClass, TrainingImage
from lisa_studio.engine.training.plan import BranchPlan, Plan, make_plan
from lisa_studio.engine.training.settings import Settings
from lisa_studio.engine.training.symmetry import COMPARED_SIDE, looks_alike_any_way_up
from lisa_studio.engine.verifier.crops import Conventions, Sources, octaves_for, sample_crops
from lisa_studio.errors import UserError
from lisa_studio.progress import Progress, silent

MAX_OBJECTS = 10_000  # more are sampled; a round does not use more than this anyway
MAX_BACKGROUND_PIXELS = 250e6  # 1 GB with colour and octaves
LEAST_PIXELS_PER_IMAGE = 250_000  # past the budget, fewer images are used instead of ever smaller parts of all
ENOUGH_OWN_PIXELS = 60e6  # with less background than this, stock is added
CLUTTER_PICTURES = 300
COLOURFUL = 1.5  # standard deviation of chroma, in levels; a grey photo saved as colour stays under it
VERIFIED_SIDE = 32  # pixels that the verifier may want across an object
COMPARED_OBJECTS = 600


class Part(NamedTuple):
    """An image, or a part or a reduction of one."""

    image: int
    octaves: list[Components]
    corner: tuple[int, int]  # in the image
    pixel_size: int  # of the first octave, in pixels of the image

    @property
    def shape(self) -> tuple[int, ...]:
        return self.octaves[0][0].shape

    def octave(self, wanted: int) -> tuple[Components, int]:
        """The nearest that it has to the image halved that often, and that one's pixel size."""
        number = min(max(0, wanted - self.pixel_size.bit_length() + 1), len(self.octaves) - 1)
        return self.octaves[number], self.pixel_size << number


@dataclass
class Side:
    """One side of the split."""

    crops: dict[int, Part] = field(default_factory=dict)  # around each of its objects, by index into `Plan.objects`
    backgrounds: list[Part] = field(default_factory=list)

    def objects_of(self, branch: BranchPlan) -> np.ndarray:
        return np.array([index for index in self.crops if branch.members[index]], np.int64)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    plan: Plan
    training: Side
    validation: Side
    notes: list[str]  # what was left out, and why

    @property
    def images(self) -> list[TrainingImage]:
        """As given, then the generated clutter. `Part.image` indexes it."""
        return self.plan.images

    def background_pixels(self, stock: bool, least_components: int = 1) -> int:
        return sum(
            math.prod(part.shape)
            for part in self.training.backgrounds + self.validation.backgrounds
            if self.images[part.image].stock == stock and len(part.octaves[0]) >= least_components
        )

    @cached_property
    def in_colour(self) -> bool:
        """Colour objects against grey backgrounds do not count: any colour at all would tell them apart."""
        objects = np.mean([len(crop.octaves[0]) > 1 for crop in self.training.crops.values()])
        return bool(objects > 0.5) and 2 * self.background_pixels(False, 3) >= self.background_pixels(False)

    @cached_property
    def any_way_up(self) -> np.ndarray:
        """For each class, whether its objects look like a fair draw when turned by quarters, as things seen from above
        do. If so, such copies are as good as new labels."""
        indices = np.array(list(self.training.crops))
        objects = self.plan.objects
        alike = np.zeros(len(self.plan.classes), bool)
        for number, each in enumerate(self.plan.classes):
            own = indices[objects.classes[indices] == number]
            own = own[:: len(own) // COMPARED_OBJECTS + 1]
            if each.rotation and not each.angle_period:
                boxes = objects.boxes[own]
                octaves = octaves_for(boxes.sides, COMPARED_SIDE, Conventions())
                sources = self.sources([self.training.crops[index] for index in own], octaves)
                pictures = sample_crops(sources, boxes, boxes.sides, 1, COMPARED_SIDE)
                alike[number] = looks_alike_any_way_up(pictures[:, 0], boxes.widths / boxes.heights)
        return alike

    def sources(self, parts: Sequence[Part], octaves: np.ndarray) -> np.ndarray:
        """For `sample_crops`: what `Part.octave` gives, for parts of the training side."""
        (table, _), spans = self._sources
        first, last, finest = np.array([spans[id(part)] for part in parts], np.int64).reshape(-1, 3).T
        return table[(first + octaves - finest).clip(first, last)]

    @cached_property
    def _sources(self) -> tuple[Sources, dict[int, tuple[int, int, int]]]:
        """Every part's octaves, and by its `id` its first and last row there, and how often its first was halved."""
        placed: list[tuple[Components, tuple[int, int], int]] = []
        spans = {}
        for part in (*self.training.crops.values(), *self.training.backgrounds):
            if id(part) not in spans:
                spans[id(part)] = len(placed), len(placed) + len(part.octaves) - 1, part.pixel_size.bit_length() - 1
                placed += [(each, part.corner, part.pixel_size << number) for number, each in enumerate(part.octaves)]
        return Sources.of(placed), spans


def gather(
    images: Sequence[TrainingImage],
    classes: Sequence[TrainingClass],
    settings: Settings,
    threads: int | None = None,
    progress: Progress = silent,
) -> TrainingSet:
    """Read the images once, a few at a time. Raises UserError if there is too little to train on."""
    plan = make_plan([*images, *clutter_images(min(CLUTTER_PICTURES, settings.samples // 30))], classes, settings)
    rng = np.random.default_rng(settings.seed)
    chosen = _choose_objects(plan, rng)
    pixels = _share_background(plan, settings, rng)
    by_image = np.split(chosen, np.searchsorted(plan.image_of[chosen], range(1, len(plan.images))))
    training_set = TrainingSet(plan, Side(), Side(), _describe_left_out(plan))
    needed = [index for index, objects in enumerate(by_image) if len(objects) or pixels[index]]
    octaves, radii = _crop_plans(plan)

    def read(index: int) -> tuple[dict[int, Part], list[Part]] | UserError:
        try:
            whole = Part(index, _octaves(plan.images[index].load(), settings.colour != "never"), (0, 0), 1)
        except UserError as error:
            return error
        backgrounds = _backgrounds(whole, pixels[index], plan, settings.seed) if pixels[index] else []
        kept = backgrounds[0] if backgrounds and plan.images[index].complete else None
        crops = {
            number: kept
            if kept and kept.pixel_size <= 2 ** octaves[number]
            else _cut(whole, plan.objects.boxes[number].centre, radii[number], octaves[number])
            for number in by_image[index].tolist()
        }
        return crops, backgrounds

    for chunk in np.array_split(needed, min(len(needed), 40)):
        progress("Reading images", needed.index(chunk[0]) / len(needed))
        for index, result in zip(chunk, map_on_threads(read, chunk.tolist(), threads), strict=True):
            if isinstance(result, UserError):
                training_set.notes.append(f"Skipped an image. {result}")
            else:
                side = training_set.validation if plan.validation[index] else training_set.training
                side.crops |= result[0]
                side.backgrounds += result[1]
    _require_enough(training_set)
    return training_set


def _require_enough(training_set: TrainingSet) -> None:
    if not training_set.training.crops:
        raise UserError(f"Too few of the labelled objects could be read to train on. {training_set.notes[-1]}")
    if not training_set.training.backgrounds:
        raise UserError(
            "There are no negatives to train on. Mark more images as complete, add a folder of backgrounds, "
            "or turn the stock negatives on."
        )


def _describe_left_out(plan: Plan) -> list[str]:
    if not (count := int(plan.tiny.sum())):
        return []
    names = [plan.images[index].name for index in np.unique(plan.image_of[plan.tiny])]
    where = ", ".join(names[:5]) + " and others" * (len(names) > 5)
    return [f"Left out {count} box{'es' * (count > 1)} too small to learn from or outside the image, in {where}."]


def _choose_objects(plan: Plan, rng: np.random.Generator) -> np.ndarray:
    """The most numerous classes are thinned first."""
    usable = rng.permutation(np.flatnonzero(~plan.tiny))
    ranks = np.empty(len(usable))
    for index in range(len(plan.classes)):
        own = plan.objects.classes[usable] == index
        ranks[own] = range(own.sum())
    return np.sort(usable[np.argsort(ranks, kind="stable")[:MAX_OBJECTS]])


def _finest_octave(plan: Plan) -> int:
    """How often backgrounds can be halved before the smallest windows, or the verifier's crops of them, lose detail."""
    zooms = [branch.window.height / branch.min_size for branch in plan.branches]
    return octave_above(max(zooms))


def _crop_plans(plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """For each object: the finest octave that is wanted of it, and how far around its centre."""
    boxes = plan.objects.boxes
    zooms = plan.verifies * VERIFIED_SIDE / np.sqrt(boxes.areas)
    radii = 1.2 * boxes.sides.max(axis=1)
    for branch in plan.branches:
        own = branch.window.height / branch.window.sizes_of(boxes[branch.members])
        zooms[branch.members] = np.maximum(zooms[branch.members], own)
        radii[branch.members] = np.maximum(radii[branch.members], 1.15 * max(branch.window.reach) / own)
    return np.floor(-np.log2(zooms.clip(1e-9))).clip(0).astype(int), radii


def _share_background(plan: Plan, settings: Settings, rng: np.random.Generator) -> np.ndarray:
    """How many pixels of background to keep from each image."""
    images = plan.images
    reduction = 4 ** _finest_octave(plan)
    sizes = np.array([image.width * image.height * image.gives_negatives for image in images], np.float64)
    stock = np.array([image.stock for image in images])
    free = sizes * [bool(image.complete) for image in images] - [image.objects.boxes.areas.sum() for image in images]
    if not settings.stock_negatives or free[~stock].clip(0).sum() >= ENOUGH_OWN_PIXELS * reduction:
        sizes[stock] = 0
    sizes = np.ceil(sizes.clip(max=max(LEAST_PIXELS_PER_IMAGE, MAX_BACKGROUND_PIXELS / max(1, (sizes > 0).sum()))))
    order = rng.permutation(len(sizes))
    sizes[order[sizes[order].cumsum() > 1.01 * MAX_BACKGROUND_PIXELS]] = 0
    return np.where(stock & (sizes > 0), np.inf, sizes)


def _octaves(image: np.ndarray, colour: bool) -> list[Components]:
    sparse = components_of(np.ascontiguousarray(image[::4, ::4]), colour)
    colourful = any(np.sqrt(np.mean((chroma - 128.0) ** 2)) > COLOURFUL for chroma in sparse[1:])
    return _with_halves(components_of(image, colourful))


def _with_halves(components: Components) -> list[Components]:
    octaves = [components]
    while min(octaves[-1][0].shape) >= 16:
        octaves.append(halve(octaves[-1]))
    return octaves


def _cut(whole: Part, centre: Sequence[float], radius: float | np.ndarray, octave: int) -> Part:
    components, size = whole.octave(int(octave))
    limits = np.array(components[0].shape[::-1])
    low = np.floor((np.array(centre) - radius) / size).clip(0, limits - 1).astype(int)
    high = np.ceil((np.array(centre) + radius) / size).clip(low + 1, limits).astype(int)
    pixels = components[:, low[1] : high[1], low[0] : high[0]]
    two_by_two = np.pad(pixels, [(0, 0), *((0, int(side == 1)) for side in pixels.shape[1:])], mode="edge")
    return Part(whole.image, _with_halves(two_by_two), (int(low[0]) * size, int(low[1]) * size), size)


def _backgrounds(whole: Part, pixels: float, plan: Plan, seed: int) -> list[Part]:
    """The whole image if it fits in `pixels`; else a reduction of the whole, and a random part of each finer octave.

    Of an image that is not complete, only what the user vouched for.
    """
    image = plan.images[whole.image]
    octaves = whole.octaves
    finest = _finest_octave(plan)
    if not image.complete:
        places = Boxes.joined([image.complete_regions.boxes, image.rejected.boxes]).hulls
        margins = np.append(np.zeros(len(image.complete_regions)), image.rejected.boxes.sides.max(axis=1, initial=0))
        distinct = dict.fromkeys(zip(places, margins.tolist(), strict=True))
        return [_cut(whole, box.centre, np.array([box.w, box.h]) / 2 + margin, finest) for box, margin in distinct]
    finest = 0 if math.isinf(pixels) else min(finest, len(octaves) - 1)
    first = max(0, finest - plan.verifies)  # the verifier looks closer than a window does
    fits = next((n for n in range(first, len(octaves)) if octaves[n][0].size <= 1.05 * pixels), len(octaves) - 1)
    kept = [Part(whole.image, octaves[fits:], (0, 0), 2**fits)]
    rng = np.random.default_rng([seed, whole.image])
    for octave in range(finest, fits):
        shape = np.array(octaves[octave][0].shape)
        spare = max(pixels - octaves[fits][0].size, pixels / 4) / (fits - finest)
        sides = np.ceil(shape * min(1, math.sqrt(spare / shape.prod())))[::-1] * 2**octave
        centre = rng.uniform(sides / 2, np.maximum(sides / 2, (image.width, image.height) - sides / 2))
        kept.append(_cut(whole, centre.tolist(), sides / 2, octave))
    return kept
