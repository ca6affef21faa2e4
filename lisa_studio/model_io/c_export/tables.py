"""A model as constant C data, in the structures of `runtime/lisa.h`.

Initialisers go by position, since C++ before 2020 has no others. The names are given as comments.
"""

import math
import re
import textwrap
from collections.abc import Iterable

import numpy as np

from lisa_studio.engine.detection.branch import Branch
from lisa_studio.engine.detection.channels import PLANE_SIDES, TURNED_PLANES
from lisa_studio.engine.detection.scan import TILE_HEIGHT, TILE_WIDTH
from lisa_studio.engine.model import Model
from lisa_studio.engine.simd import LANES
from lisa_studio.engine.verifier.verifier import Verifier
from lisa_studio.errors import UserError

TABLES_VERSION = 1  # LISA_TABLES_VERSION: raise both when a structure changes
_INDENT = "    "
_C_TYPES = {"float32": "float", "uint8": "uint8_t", "int32": "int"}
_PER_LINE = {"float32": 8, "uint8": 32, "int32": 16}


class _Source:
    """Definitions, each before its first use. Each method adds one, and returns its name."""

    def __init__(self) -> None:
        self.definitions: list[str] = []

    def numbers(self, name: str, array: np.ndarray) -> str:
        return self.define(f"static const {_C_TYPES[array.dtype.name]}", name, "[]", _numbers(array))

    def structures(self, kind: str, name: str, items: Iterable[str]) -> str:
        return self.define(f"static const {kind}", name, "[]", _block(items))

    def define(self, kind: str, name: str, shape: str, value: str) -> str:
        self.definitions.append(f"{kind} {name}{shape} = {value};")
        return name


def model_source(model: Model, symbol: str) -> str:
    """A C file that defines `symbol`, and nothing else that the linker sees."""
    source = _Source()
    classes = (_inline(c_string(each.name), each.threshold, int(each.angle_period or 0)) for each in model.classes)
    branches = [_branch(source, branch, f"branch_{number}") for number, branch in enumerate(model.branches)]
    whole = _fields(
        classes=source.structures("lisa_class", "classes", classes),
        class_count=len(model.classes),
        branch_count=len(branches),
        branches=source.structures("lisa_branch", "branches", branches),
        verifier=f"&{_verifier(source, model.verifier)}" if model.verifier else None,
        scans_colour=any(branch.cascade.uses_colour for branch in model.branches),
        tile_width=TILE_WIDTH,
        tile_height=TILE_HEIGHT,
        scale_step=model.branches[0].grid.scale_step,
        min_size=model.min_size,
        size_tolerance=model.size_tolerance,
    )
    source.define("const lisa_model", symbol, "", whole)
    head = f"""\
/* The tables of a model, written by LISA Studio. */
#include "lisa.h"

#if LISA_TABLES_VERSION != {TABLES_VERSION}
#error "This model and lisa.h come from different releases. Export the model again."
#endif

LISA_DECLARE_MODEL({symbol});"""
    return "\n\n".join([head, *source.definitions]) + "\n"


def c_string(text: str) -> str:
    """UTF-8, with all but the plainest letters in octal, so that no quote, trigraph or code page can change it."""
    if "\0" in text:
        raise UserError(f"The class name {text!r} holds a null character, which would end it in C. Rename the class.")
    escaped = re.sub(rb"[^\w .,+-]", lambda byte: b"\\%03o" % ord(byte[0]), text.encode(errors="replace"))
    return f'"{escaped.decode()}"'


def _branch(source: _Source, branch: Branch, name: str) -> str:
    cascade = branch.cascade
    window = cascade.window
    rows = np.dstack([cascade.confidences, cascade.moves])
    slopes = np.dstack([np.zeros_like(cascade.confidences), cascade.slopes])
    least_score, fastest_least_score = branch.least_scores
    return _fields(
        across=_window_side(branch, 0),
        down=_window_side(branch, 1),
        max_shift=window.max_shift,
        angle_period=int(window.angle_period),
        overhang=branch.grid.overhang,
        step=branch.grid.step,
        min_size=branch.min_size,
        fastest_step_factor=branch.fastest_step_factor,
        fastest_size_factor=branch.fastest_size_factor,
        least_score=least_score,
        fastest_least_score=fastest_least_score,
        grouping=_fields(**branch.grouping._asdict()),
        class_count=len(branch.classes),
        stage_count=len(cascade),
        bin_count=cascade.confidences.shape[1],
        classes=source.numbers(f"{name}_classes", np.array(sorted(branch.classes), np.int32)),
        stages=source.structures("lisa_stage", f"{name}_stages", (_stage(branch, n) for n in range(len(cascade)))),
        logarithms=source.numbers(f"{name}_logarithms", cascade.logarithms),
        rows=source.numbers(f"{name}_rows", rows),
        slopes=source.numbers(f"{name}_slopes", slopes) if slopes.any() else None,
    )


def _window_side(branch: Branch, axis: int) -> str:
    window = branch.cascade.window
    grid = branch.grid
    span = window.span[axis]
    return _fields(
        side=(window.width, window.height)[axis],
        span=span,
        reach=window.reach[axis],
        inset=span * (1 - 2 * grid.overhang),  # here, since a fused multiply-add in C could round it the other way
        max_scale=window.max_scales[axis],
    )


def _stage(branch: Branch, number: int) -> str:
    cascade = branch.cascade
    boxes = (
        _inline(right, down, PLANE_SIDES[plane] // 2, _inline(*TURNED_PLANES[:, plane]))
        for plane, right, down in cascade.features[number]
    )
    thresholds = np.float32(cascade.thresholds[number]), np.float32(branch.fastest_thresholds[number])
    return _inline(_inline(*boxes), *thresholds, cascade.applies[number], _numbers(cascade.bin_of_value[number]))


def _verifier(source: _Source, verifier: Verifier) -> str:
    network = verifier.network
    layers = []
    for number, layer in enumerate(network.layers):
        kernel, _, inputs, outputs = layer.weights.shape
        in_blocks = layer.weights.reshape(-1, outputs // LANES, LANES).swapaxes(0, 1)
        layers.append(
            _fields(
                input_side=network.sides[number],
                inputs=inputs,
                output_side=network.sides[number + 1],
                outputs=outputs,
                kernel=kernel,
                stride=layer.stride,
                padding=layer.padding,
                weights=source.numbers(f"layer_{number}_weights", in_blocks),
                biases=source.numbers(f"layer_{number}_biases", layer.biases),
            )
        )
    priors = [_inline(*row) for row in verifier.usual_sizes.tolist()]
    fields = _fields(
        layer_count=len(layers),
        layers=source.structures("lisa_layer", "layers", layers),
        reads_colour=verifier.component_count > 1,
        margin=verifier.margin,
        **verifier.conventions._asdict(),
        fit_weight=verifier.fit_weight,
        cascade_weight=verifier.cascade_weight,
        cascade_offset=verifier.cascade_offset,
        second_look=verifier.second_look,
        unmoved=verifier.unmoved,
        keeps_inside=verifier.keeps_inside,
        upright_at_border=verifier.upright_at_border,
        max_size_cost=verifier.max_size_cost,
        size_priors=source.structures("lisa_size_prior", "size_priors", priors) if priors else None,
        grouping=_fields(**verifier.grouping._asdict()),
    )
    return source.define("static const lisa_verifier", "verifier", "", fields)


def _literal(value: object) -> str:
    """A string is C already. Numbers are written with the fewest digits that give the same bits back."""
    if value is None:
        return "NULL"
    if isinstance(value, np.float32):
        return f"{value!s}f"
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else "-DBL_MAX" if value < 0 else "DBL_MAX"
    return str(int(value) if isinstance(value, bool | np.bool_) else value)


def _numbers(array: np.ndarray) -> str:
    suffix = "f" * (array.dtype == np.float32)
    per_line = _PER_LINE[array.dtype.name]
    words = [word + suffix for word in array.ravel().astype(str).tolist()]
    return _block(", ".join(words[begin : begin + per_line]) for begin in range(0, len(words), per_line))


def _inline(*values: object) -> str:
    return "{" + ", ".join(map(_literal, values)) + "}"


def _fields(**values: object) -> str:
    return _block(f"/* {name} */ {_literal(value)}" for name, value in values.items())


def _block(items: Iterable[str]) -> str:
    return "{\n" + textwrap.indent(",\n".join(items), _INDENT) + "\n}"
