"""What the labels alone decide: the branches and their windows, which boxes are usable, and the validation images."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import xxhash

from lisa_studio.boxes import Boxes
from lisa_studio.engine.detection.axes import UPRIGHT
from lisa_studio.engine.detection.grid import Grid
from lisa_studio.engine.detection.window import WindowShape
from lisa_studio.engine.training.images import Marks, TrainingClass, TrainingImage
from lisa_studio.engine.training.settings import Settings
from lisa_studio.errors import UserError

MIN_SIDE, MAX_SIDE = 8, 128  # of the window
SMALLEST_WINDOW, SMALLEST_OBJECT = 16, 5  # as the side of a square of the same area
SMALLEST_FILTER, LARGEST_FILTER = 18, 24  # the same, for a window with a verifier behind it
CONTEXT = 0.12  # of the window's size
INSET = 2  # pixels; keeps features off the seam where a tight crop meets its backdrop
ONE_SHAPE = 2.2  # a window serves boxes up to this much wider or taller than itself
OTHER_SHAPES = 0.08  # when this share of the boxes is beyond that, they get a branch of their own
MOST_SHAPES = 3
STRAY_SHAPES = 3  # so few boxes never get a branch of their own
MAX_THICKENING = 3.0  # of a turning window's short side, up or down
CLEARLY_LONGER = 1.2
FILLS_IMAGE = 0.5  # of its side; if many objects are this large in their images, they were cut out
RARELY_SMALLER = 0.02  # the share of the labels that may lie under the finest level
UNDERSIZE = 1.15  # with a verifier, a level also finds objects this much smaller than those nearest to it
MOST_HELD_OUT = 0.4  # of the objects of a class or a branch
FEWEST_TO_HOLD_OUT = 8  # boxes


@dataclass(frozen=True, eq=False)
class BranchPlan:
    classes: tuple[int, ...]
    grid: Grid
    min_size: float
    members: np.ndarray  # which of `Plan.objects` it learns from

    @property
    def window(self) -> WindowShape:
        return self.grid.window


@dataclass(frozen=True, eq=False)
class Plan:
    classes: tuple[TrainingClass, ...]
    images: list[TrainingImage]  # as given, but with each turned box written with its class's usual long side
    objects: Marks  # of all images
    image_of: np.ndarray  # for each of those
    tiny: np.ndarray  # which are too small to learn from, or lie outside their image
    branches: tuple[BranchPlan, ...]
    verifies: bool  # a verifier is to be trained
    cropped: bool  # the objects were cut out, so they say nothing of the sizes in a scene
    min_size: float
    validation: np.ndarray  # for each image
    rough: bool  # no image with objects could be held out, so perturbed copies stand in


def make_plan(images: Sequence[TrainingImage], classes: Sequence[TrainingClass], settings: Settings) -> Plan:
    """Reads no pixels. Raises UserError if a class has nothing to learn from."""
    images = _with_usual_long_sides(images, classes)
    objects = _all_objects(images)
    image_of = np.arange(len(images)).repeat([len(image.objects) for image in images])
    frames = np.array([(image.width, image.height) for image in images]).reshape(-1, 2)[image_of]
    tiny = _too_small(objects, frames)
    for index, each in enumerate(classes):
        if not (own := objects.classes == index).any():
            raise UserError(
                f"The class {each.name!r} has no box to learn from. Draw one; a few dozen give a good detector."
            )
        if tiny[own].all():
            raise UserError(f"Every box of {each.name!r} is too small or outside its image. Label a larger object.")
    surroundings = _has_surroundings(objects.boxes[~tiny], frames[~tiny])
    verifies = settings.verifier and surroundings
    cropped = bool(np.quantile(np.sqrt(objects.boxes.areas / frames.prod(axis=1)), 0.7) > FILLS_IMAGE)
    branches = []
    smallest = []
    for together in _class_groups(images, classes, objects) if verifies else [[index] for index in range(len(classes))]:
        period = classes[together[0]].angle_period
        for members in _shape_groups(
            objects.boxes, np.isin(objects.classes, together) & ~tiny, verifies and not period
        ):
            boxes = objects.boxes[members]
            window = _window(boxes, period, surroundings, verifies, settings)
            sizes = window.sizes_of(boxes)
            min_size = _smallest_size(sizes, window, verifies and not cropped)
            branches.append(BranchPlan(tuple(together), _grid(window, settings), min_size, members))
            smallest.append(min(min_size, sizes.min()) * min(1.0, (boxes.heights / sizes).min()))
    kinds = [*(objects.classes == index for index in range(len(classes))), *(branch.members for branch in branches)]
    validation = _split(images, np.column_stack(kinds)[~tiny], image_of[~tiny], settings)
    rough = not validation[image_of[~tiny]].any()
    min_size = max(1.0, float(min(smallest)))
    return Plan(
        tuple(classes), images, objects, image_of, tiny, tuple(branches), verifies, cropped, min_size, validation, rough
    )


def _all_objects(images: Sequence[TrainingImage]) -> Marks:
    classes = np.concatenate([Marks().classes, *(image.objects.classes for image in images)])
    return Marks(Boxes.joined(image.objects.boxes for image in images), classes)


def _with_usual_long_sides(images: Sequence[TrainingImage], classes: Sequence[TrainingClass]) -> list[TrainingImage]:
    """Tools write one rectangle in several ways. A box of an upright class becomes its hull."""
    objects = _all_objects(images)
    periods = np.array([each.angle_period for each in classes])
    if not (periods.any() or objects.boxes.angles.any()):
        return list(images)
    tall = np.array([_is_tall(objects.boxes[objects.classes == index]) for index in range(len(classes))])

    def rewritten(marks: Marks) -> Marks:
        boxes = marks.boxes
        turned = periods[marks.classes] != UPRIGHT
        aspects = (boxes.widths / boxes.heights) ** np.where(tall[marks.classes], 1, -1)
        # Where the labels tell head from tail, their sides mean something too.
        swapped = (aspects > CLEARLY_LONGER) & (periods[marks.classes] != 360)
        sides = np.where(swapped[:, None], boxes.sides[:, ::-1], boxes.sides)
        usual = Boxes.around(boxes.centres, sides, boxes.angles + 90 * swapped)
        return Marks(Boxes(np.where(turned[:, None], usual.array, boxes.hulls.array)), marks.classes)

    return [replace(image, objects=rewritten(image.objects)) if len(image.objects) else image for image in images]


def _is_tall(boxes: Boxes) -> bool:
    return bool(
        (boxes.heights > CLEARLY_LONGER * boxes.widths).sum()
        > 3 * (boxes.widths > CLEARLY_LONGER * boxes.heights).sum()
    )


def _too_small(objects: Marks, frames: np.ndarray) -> np.ndarray:
    sides = np.sqrt(objects.boxes.areas)
    corners = objects.boxes.xyxy
    least = np.full(len(objects), float(SMALLEST_OBJECT))
    for index in np.unique(objects.classes):
        own = objects.classes == index
        least[own] = max(SMALLEST_OBJECT, min(LARGEST_FILTER, np.median(sides[own])) / 3)
    return (sides < least) | (corners[:, :2] >= frames).any(axis=1) | (corners[:, 2:] <= 0).any(axis=1)


def _has_surroundings(boxes: Boxes, frames: np.ndarray) -> bool:
    """False for tight crops, which cannot teach what lies around an object, nor a verifier where it ends."""
    corners = boxes.xyxy
    before, after = corners[:, :2], frames - corners[:, 2:]
    return bool((before + after >= CONTEXT * (corners[:, 2:] - corners[:, :2])).any(axis=1).mean() > 0.5)


def _class_groups(images: Sequence[TrainingImage], classes: Sequence[TrainingClass], objects: Marks) -> list[list[int]]:
    """Classes share cascades if their boxes turn alike, and most images that give one negatives give them to all."""
    groups: list[tuple[tuple[int, bool], list[int], np.ndarray]] = []
    for index, each in enumerate(classes):
        kind = each.angle_period, each.angle_period != UPRIGHT and _is_tall(objects.of_class(index))
        complete = np.array([image.is_complete(index) and not image.stock for image in images])
        for other_kind, members, shared in groups:
            if other_kind == kind and 2 * (shared & complete).sum() >= max(shared.sum(), complete.sum()):
                members.append(index)
                shared &= complete
                break
        else:
            groups.append((kind, [index], complete))
    return [members for _, members, _ in groups]


def _shape_groups(boxes: Boxes, chosen: np.ndarray, may_split: bool) -> list[np.ndarray]:
    """The `chosen` boxes in as few groups as one window can serve each of, the largest first."""
    if not may_split:
        return [chosen]
    aspects = np.log(boxes.widths / boxes.heights)
    reach = math.log(ONE_SHAPE)
    centres = list[float]()
    left = np.sort(aspects[chosen])
    while not centres or (len(centres) < MOST_SHAPES and len(left) > max(STRAY_SHAPES, OTHER_SHAPES * chosen.sum())):
        ends = np.searchsorted(left, left + 2 * reach, "right")
        first = int((ends - np.arange(len(left))).argmax())
        centres.append(float(np.median(left[first : ends[first]])))
        left = np.delete(left, slice(first, ends[first]))
    nearest = abs(aspects[:, None] - centres).argmin(axis=1)
    return [chosen & (nearest == number) for number in np.unique(nearest[chosen])]


def _window(boxes: Boxes, period: int, surroundings: bool, verifies: bool, settings: Settings) -> WindowShape:
    aspects = boxes.widths / boxes.heights
    aspect = float(np.quantile(aspects, 0.5, method="nearest"))
    slenderness = max(aspect, 1 / aspect)
    sides = np.sqrt(boxes.areas)
    if verifies:  # a larger window would only enlarge the image, which is slow
        side = float(np.clip(np.quantile(sides, 0.05), SMALLEST_FILTER, LARGEST_FILTER))
    else:
        side = max(SMALLEST_WINDOW, float(np.median(sides)))
    side = settings.filter_side if verifies and settings.filter_side else min(side, settings.window_size)
    # A long object keeps more than its share of the short side, where detail would otherwise vanish.
    short = max(MIN_SIDE, round(side / slenderness**0.25))
    long = round(short * slenderness)
    longest = MAX_SIDE if period == UPRIGHT else round(side * min(slenderness, 4) ** 0.3)
    if long > longest:
        short, long = max(2, round(longest / slenderness)), longest
    width, height = (long, short) if aspect >= 1 else (short, long)
    scale = max(1.3, settings.scale_step**0.7)
    stretch = float(np.exp(np.quantile(abs(np.log(aspects / aspect)), 0.95)))
    if period == UPRIGHT:
        scales = (scale * math.sqrt(min(stretch, ONE_SHAPE if verifies else 2 * ONE_SHAPE)),) * 2
    else:
        thickening = scale * min(stretch, MAX_THICKENING)
        scales = (scale, thickening) if width >= height else (thickening, scale)
    context = round(CONTEXT * side) if surroundings else -min(INSET, short // 4)
    return WindowShape(width, height, context, max(0.22, 0.7 * settings.grid_step), scales, period)


def _grid(window: WindowShape, settings: Settings) -> Grid:
    grid = Grid(window, settings.grid_step, settings.scale_step)
    if not window.turns:
        return grid
    # It spans the long side both ways, but a thin object may lie along the border.
    thickness = min(window.width, window.height) / window.span[0]
    return replace(grid, overhang=0.5 - (0.5 - grid.overhang) * thickness)


def _smallest_size(sizes: np.ndarray, window: WindowShape, from_scenes: bool) -> float:
    """The finest level holds half of all windows, so it is scanned only if the labels make such objects likely."""
    smallest = float(sizes.min())
    cautious = max(smallest / 4, min(window.height, smallest))
    if not from_scenes:
        return cautious
    # The fewer the labels, the less they say about how small objects get.
    return max(cautious, UNDERSIZE * float(np.quantile(sizes, RARELY_SMALLER)) / (1 + 4 / math.sqrt(len(sizes))))


def _split(
    images: Sequence[TrainingImage], belongs: np.ndarray, image_of: np.ndarray, settings: Settings
) -> np.ndarray:
    """Hold out a share of the objects, of the backgrounds and of the stock, keeping every group whole.

    `belongs` (objects, classes and then branches) says what learns from each object. None of those is left short.
    """
    counts = np.zeros((len(images), belongs.shape[1]), int)
    np.add.at(counts, image_of, belongs)
    groups: dict[str | int, list[int]] = defaultdict(list)
    # Shuffled by name, so that images keep their side as others are added: a continued model has learned the rest.
    for index in sorted(range(len(images)), key=lambda index: _lot(images[index], settings.seed)):
        groups[images[index].group or index].append(index)
    kinds: dict[str, list[list[int]]] = defaultdict(list)
    for members in groups.values():
        if counts[members].any():
            kinds["objects"].append(members)
        elif any(images[index].complete for index in members):
            kinds["stock" if images[members[0]].stock else "backgrounds"].append(members)
    validation = np.zeros(len(images), bool)
    spare = MOST_HELD_OUT * counts.sum(axis=0) * (len(image_of) >= FEWEST_TO_HOLD_OUT)
    for name, kind in kinds.items():
        amounts = [counts[members].sum() if name == "objects" else len(members) for members in kind]
        wanted = settings.validation_share * sum(amounts)
        held = 0
        for members, amount in zip(kind, amounts, strict=True):
            own = counts[members].sum(axis=0)
            if (amount / 2 <= wanted or not held) and held + 1 < len(kind) and (own <= spare).all():
                validation[members] = True
                wanted -= amount
                spare -= own
                held += 1
    return validation


def _lot(image: TrainingImage, seed: int) -> int:
    return xxhash.xxh3_64_intdigest(ascii(image.group or image.name).encode(), seed)
