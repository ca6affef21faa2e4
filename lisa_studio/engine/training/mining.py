"""Hard negatives: the windows of the backgrounds that the cascade so far lets through."""

from typing import NamedTuple

import numpy as np

from lisa_studio.boxes import Boxes
from lisa_studio.engine.detection.cascade import Cascade
from lisa_studio.engine.detection.scan import Survivors
from lisa_studio.engine.detection.sweep import Sweep, borrowed_planes, sweep
from lisa_studio.engine.detection.window import WindowShape
from lisa_studio.engine.evaluation.matching import MATCH_IOU
from lisa_studio.engine.kernels import map_on_threads
from lisa_studio.engine.training.plan import BranchPlan, Plan
from lisa_studio.engine.training.views import View, Views

VIEWS_PER_BATCH = 32
SPREAD = 300_000  # negatives come from at least this many windows, so that they vary even when most pass
GROWTH = 1.3  # how far a window is expected to change its size


class Negatives(NamedTuple):
    patches: np.ndarray  # (n, 1 or 3, 2 * reach down, 2 * reach across), centred on the starting window
    confidences: np.ndarray
    images: np.ndarray  # indices into `TrainingSet.images`
    boxes: np.ndarray  # (n, 5), as in `Boxes`: the aligned window in its image

    def take(self, chosen: np.ndarray) -> "Negatives":
        return Negatives(*(array[chosen] for array in self))

    def hardest(self, count: int) -> "Negatives":
        return self.take(np.argsort(-self.confidences, kind="stable")[:count])


def as_survivors(passed: Sweep, window: WindowShape) -> Survivors:
    """In pixels of their view."""
    starts = np.column_stack([passed.centres, np.full(len(passed.centres), window.height)])
    return Survivors(window, starts, passed.states, passed.windows, passed.features)


def no_negatives(window: WindowShape, colour: bool) -> Negatives:
    patches = np.empty((0, 3 if colour else 1, 2 * window.reach[1], 2 * window.reach[0]), np.uint8)
    return Negatives(patches, np.empty(0, np.float32), np.empty(0, np.int64), Boxes.of().array)


def joined(parts: list[Negatives]) -> Negatives:
    return Negatives(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def mine(
    views: Views, cascade: Cascade, wanted: int, max_views: int, pass_rate: float, seed: list[int], threads: int | None
) -> tuple[Negatives, float]:
    """About `wanted` false positives, and the share of windows that passed; `pass_rate` is a guess at that share."""
    keep = min(1.0, wanted / (min(SPREAD, 40 * wanted) * max(pass_rate, 1e-9)))
    parts = [no_negatives(cascade.window, views.colour)]
    windows = 0
    for first in range(0, max_views, VIEWS_PER_BATCH):
        numbers = range(first, first + VIEWS_PER_BATCH)
        for found, scanned in map_on_threads(lambda n: _mine_view(views, cascade, keep, [*seed, n]), numbers, threads):
            parts += [found] if found else []
            windows += scanned
        if sum(len(part.images) for part in parts) >= wanted:
            break
    negatives = joined(parts)
    count = len(negatives.images)
    chosen = np.sort(np.random.default_rng(seed).permutation(count)[:wanted])
    return negatives.take(chosen), count / keep / max(windows, 1)


def sweep_view(view: View, branch: BranchPlan, cascade: Cascade, keep: float, rng: np.random.Generator) -> Sweep:
    """The share `keep` of the windows that pass."""
    across, down = cascade.window.reach
    _, height, width = view.pixels.shape
    # Neighbours on a dense grid are nearly the same sample, so mining never looks closer than the sparse one.
    steps = [max(branch.grid.pixel_step(side), round(side / 5)) for side in cascade.window.span]
    columns, rows = range(across, width - across + 1, steps[0]), range(down, height - down + 1, steps[1])
    with borrowed_planes(view.pixels) as planes:
        passed = sweep(cascade, planes, columns, rows)
    return passed.take(rng.random(len(passed.centres)) < keep)


def _mine_view(views: Views, cascade: Cascade, keep: float, seed: list[int]) -> tuple[Negatives | None, int]:
    rng = np.random.default_rng(seed)
    view = views.draw(rng)
    window = cascade.window
    passed = sweep_view(view, views.branch, cascade, keep, rng)
    if not len(passed.centres):
        return None, passed.windows
    starts = view.in_image(window.boxes(as_survivors(passed, window).starts))
    clear = is_background(views.training_set.plan, views.branch, view.part.image, starts)
    if not clear.any():
        return None, passed.windows
    passed = passed.take(clear)
    across, down = window.reach
    patches = np.stack(
        [view.pixels[:, y - down : y + down, x - across : x + across] for x, y in passed.centres.tolist()]
    )
    boxes = view.in_image(as_survivors(passed, window).boxes).array
    return Negatives(patches, passed.states["confidence"], np.full(len(boxes), view.part.image), boxes), passed.windows


def is_background(plan: Plan, branch: BranchPlan, index: int, starts: Boxes) -> np.ndarray:
    """Which starting windows an image vouches for, and are too far from its objects to reach one."""
    image = plan.images[index]
    window = branch.window
    shape = np.array(window.span) / window.height
    middles = starts.centres
    sides = starts.heights[0] * shape
    vouched = image.vouches_for(Boxes.around(middles, sides), len(plan.classes))
    clear = np.asarray(vouched[:, branch.classes].all(axis=1))
    # A verifier tells the classes apart. Without one, another class's object is the hardest negative there is.
    objects = image.objects.boxes if plan.verifies else image.objects.of_class(branch.classes[0])
    avoided = Boxes.joined([objects, image.ignore_regions.boxes])
    centres = avoided.centres
    targets = window.sizes_of(avoided)[:, None] * shape
    reach = targets + sides
    near = ((centres > middles.min(axis=0) - reach) & (centres < middles.max(axis=0) + reach)).all(axis=1)
    if not near.any():
        return clear
    centres, targets = centres[near], targets[near]
    gaps = (abs(middles[:, None] - centres) - window.max_shift * sides).clip(0)
    sides = sides * (targets / sides).clip(1 / GROWTH, GROWTH)
    common = np.minimum((sides + targets) / 2 - gaps, np.minimum(sides, targets)).clip(0).prod(-1)
    # The margin allows for the turn of the view, and for a scale other than the object's fitting slightly better.
    return clear & (common < 0.85 * MATCH_IOU * (sides.prod(-1) + targets.prod(-1) - common)).all(axis=1)
