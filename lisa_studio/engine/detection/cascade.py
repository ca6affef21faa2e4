"""A trained sequence of stages: the paper's strong classifier H."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lisa_studio.engine.detection.axes import AXES
from lisa_studio.engine.detection.cascade_kernel import BLOCK, MAX_VALUE, Tables
from lisa_studio.engine.detection.channels import GREY_PLANES, PLANE_SIDES, TURNED_PLANES
from lisa_studio.engine.detection.window import WindowShape
from lisa_studio.engine.memory import aligned_copy

VALUES = np.arange(-MAX_VALUE, MAX_VALUE + 1)
NEVER_REJECT = np.finfo(np.float32).min
STAGE_ARRAYS = ("features", "edges", "confidences", "moves", "slopes", "thresholds", "applies")


@dataclass(frozen=True, eq=False)
class Cascade:
    """Every array has one entry per stage."""

    window: WindowShape
    features: np.ndarray  # (stages, 2, 3) int16: of two boxes, the plane and the centre's offset from the window's
    edges: np.ndarray  # (stages, bins - 1) int16, ascending: the least value of every bin but the first
    confidences: np.ndarray  # (stages, bins) float32: eq. 7
    moves: np.ndarray  # (stages, bins, axes) float32: omega of eq. 4 and 5
    slopes: np.ndarray  # (stages, bins, axes) float32: lambda of eq. 3 and 4, per MAX_VALUE; zero for eq. 5
    thresholds: np.ndarray  # (stages,) float32
    applies: np.ndarray  # (stages,) bool: the accumulated alignment is applied after this stage
    darkness: float = 8.0  # added to both means of a feature, so that noise in dark or flat boxes is no contrast

    @classmethod
    def blank(cls, window: WindowShape, stages: int, bins: int) -> "Cascade":
        """Stages that neither decide nor move anything."""
        return cls(
            window,
            np.zeros((stages, 2, 3), np.int16),
            np.zeros((stages, bins - 1), np.int16),
            np.zeros((stages, bins), np.float32),
            np.zeros((stages, bins, len(AXES)), np.float32),
            np.zeros((stages, bins, len(AXES)), np.float32),
            np.full(stages, NEVER_REJECT, np.float32),
            np.zeros(stages, bool),
        )

    @classmethod
    def of(cls, window: WindowShape, arrays: Mapping[str, Any]) -> "Cascade":
        """From STAGE_ARRAYS by name."""
        return cls(window, **{name: arrays[name] for name in STAGE_ARRAYS})

    def __len__(self) -> int:
        return len(self.thresholds)

    def __getitem__(self, stages: slice) -> "Cascade":
        return replace(self, **{name: getattr(self, name)[stages].copy() for name in STAGE_ARRAYS})

    @cached_property
    def uses_colour(self) -> bool:
        return bool((self.features[..., 0] >= GREY_PLANES).any())

    @property
    def component_count(self) -> int:
        return 3 if self.uses_colour else 1

    @property
    def feature_boxes(self) -> np.ndarray:
        """(stages, 2, 4): x, y, w and h of each feature's two boxes, from the corner of an unmoved window."""
        sides = PLANE_SIDES[self.features[..., :1]]
        corners = self.features[..., 1:] + (self.window.width // 2, self.window.height // 2) - sides // 2
        return np.concatenate([corners, sides, sides], axis=-1)

    def without_alignment(self) -> "Cascade":
        still = np.zeros_like(self.moves)
        return replace(self, moves=still, slopes=still, applies=np.zeros_like(self.applies))

    @cached_property
    def without_rejection(self) -> "Cascade":
        return replace(self, thresholds=np.full_like(self.thresholds, NEVER_REJECT))

    @cached_property
    def logarithms(self) -> np.ndarray:
        """(256,) uint8: what a box reads, for each mean."""
        levels = np.log1p(np.arange(256) / self.darkness)
        return np.round(MAX_VALUE * levels / levels[-1]).astype(np.uint8)

    @cached_property
    def bin_of_value(self) -> np.ndarray:
        """(stages, values) uint8, indexed by a feature's value plus MAX_VALUE."""
        return (VALUES[:, None] >= self.edges[:, None]).sum(-1, dtype=np.uint8)

    @cached_property
    def tables(self) -> Tables:
        rows = np.concatenate([self.confidences[..., None], self.moves], axis=-1)
        row_of_value = self.bin_of_value
        if self.slopes.any():
            # Values are whole numbers, so a linear regressor is a table too, with a row for each.
            stages = np.arange(len(self))[:, None]
            rows = rows[stages, row_of_value]
            rows[..., 1:] += self.slopes[stages, row_of_value] * (VALUES / MAX_VALUE).astype(np.float32)[:, None]
            row_of_value = np.tile(np.arange(len(VALUES), dtype=np.uint8), (len(self), 1))
        planes = self.features[..., 0]
        window = self.window
        boxes = np.concatenate([self.features[..., 1:], PLANE_SIDES[planes, None] // 2, TURNED_PLANES.T[planes]], -1)
        return Tables(
            np.pad(boxes, [(0, BLOCK), (0, 0), (0, 0)]).reshape(-1, boxes.shape[-1]).T.astype(np.int32, order="C"),
            self.logarithms,
            np.ascontiguousarray(row_of_value),
            aligned_copy(rows),
            np.ascontiguousarray(self.thresholds, np.float32),
            np.ascontiguousarray(self.applies),
            np.column_stack([(-np.inf, np.inf), window.limits]).astype(np.float32),
            window.span,
            window.long_axis,
            int(window.angle_period),
        )

    def passed(self, states: np.ndarray) -> np.ndarray:
        """Which WINDOW records, as their last stages left them, were not rejected there."""
        return np.asarray(states["confidence"] >= np.append(NEVER_REJECT, self.thresholds)[states["stages_read"]])
