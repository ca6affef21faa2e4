"""The `.lisa` file: NumPy's `.npz` with a JSON header beside the arrays, and no pickle.

Kernels check no bounds, so everything that they index by is checked here.
"""

import json
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from pydantic import ValidationError

from lisa_studio.engine.detection.axes import AXES
from lisa_studio.engine.detection.branch import BAND_QUANTILES, Branch
from lisa_studio.engine.detection.cascade import STAGE_ARRAYS, Cascade
from lisa_studio.engine.detection.channels import PLANE_NAMES
from lisa_studio.engine.detection.grid import Grid
from lisa_studio.engine.detection.grouping import Grouping
from lisa_studio.engine.detection.window import WindowShape
from lisa_studio.engine.memory import aligned_copy
from lisa_studio.engine.model import Model
from lisa_studio.engine.result import ModelClass
from lisa_studio.engine.simd import LANES
from lisa_studio.engine.verifier.crops import Conventions
from lisa_studio.engine.verifier.judgement import LOGITS
from lisa_studio.engine.verifier.network import Layer, Network
from lisa_studio.engine.verifier.verifier import Verifier
from lisa_studio.errors import UserError
from lisa_studio.files import atomic_path
from lisa_studio.model_io.header import FORMAT, VERSION, BranchHeader, FileKind, ModelHeader, VerifierHeader
from lisa_studio.model_io.recognizer_file import arrays_of, arrays_under, header_of, read_recognizers
from lisa_studio.model_io.upgrade import upgrade

HEADER = "header.json"
MAX_BYTES = 2**30  # unpacked
MAX_VERIFIER_STEP = 4  # in crops, and in the logarithm of a side
MAX_STAGES, MAX_BINS = 5000, 64
MAX_TABLE_ENTRY = 1e6  # so that no sum over the stages overflows
MAX_WEIGHT, MAX_DEPTH = 100, 2048  # of a layer
_BRANCH_ARRAYS = ("fastest_thresholds", "bands", "mean_image")
_VERIFIER_NUMBERS = (
    "margin",
    "fit_weight",
    "cascade_weight",
    "cascade_offset",
    "second_look",
    "unmoved",
    "keeps_inside",
    "upright_at_border",
    "max_size_cost",
)
# What a damaged file can raise. pydantic's and json's errors are ValueErrors.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError, SyntaxError, MemoryError),
    *(LookupError, ValueError, TypeError, AttributeError, OverflowError),
)
_Arrays = dict[str, np.ndarray]


def write_model(model: Model, path: Path) -> None:
    """The same model gives the same bytes."""
    arrays = arrays_of(model.recognizers)
    for number, branch in enumerate(model.branches):
        arrays |= {f"branches/{number}/{name}": getattr(branch.cascade, name) for name in STAGE_ARRAYS}
        arrays |= {f"branches/{number}/{name}": getattr(branch, name) for name in _BRANCH_ARRAYS}
    for number, layer in enumerate(model.verifier.network.layers if model.verifier else ()):
        arrays |= {f"verifier/{number}/weights": layer.weights, f"verifier/{number}/biases": layer.biases}
    header = json.dumps(_header_of(model).model_dump(), indent=1, allow_nan=False)
    if len(header) + sum(array.nbytes + 128 for array in arrays.values()) > MAX_BYTES:
        raise UserError(f"{path} would hold more than 1 GB, and could not be opened again. Use fewer examples.")
    with atomic_path(path) as temporary, temporary.open("w+b") as file:
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]
        with zipfile.ZipFile(file, "a") as archive:
            archive.writestr(zipfile.ZipInfo(HEADER), header, zipfile.ZIP_DEFLATED)


def read_model(path: Path) -> Model:
    if not path.is_file():
        raise UserError(f"There is no model at {path}. Give a .lisa file, or 'face' for the bundled model.")
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                _require_modest(archive.zip)
                header = json.loads(bytes(archive[HEADER]))
                if (version := FileKind.model_validate(header).version) > VERSION:
                    raise UserError(f"{path} is a model of the newer format {version}. Upgrade LISA Studio to use it.")
                arrays = dict(archive)
            if version == 1:
                header, arrays = upgrade(header, arrays)
            return _model(ModelHeader.model_validate(header), arrays)
        except _DAMAGE as error:
            raise UserError(
                f"{path} is damaged or is not a LISA Studio model ({_cause(error)}). Copy or train it again."
            ) from error


def _header_of(model: Model) -> ModelHeader:
    branches = [
        {name: getattr(branch.cascade if name == "darkness" else branch, name) for name in BranchHeader.model_fields}
        for branch in model.branches
    ]
    described: dict[str, Any] | None = None
    if verifier := model.verifier:
        described = {name: getattr(verifier, name) for name in (*_VERIFIER_NUMBERS, "grouping")}
        described |= {"side": verifier.network.side, "layers": verifier.network.layers}
        described |= {"conventions": verifier.conventions._asdict(), "usual_sizes": verifier.usual_sizes.tolist()}
    return ModelHeader.model_validate(
        {name: getattr(model, name) for name in ("classes", "min_size", "size_tolerance", "about")}
        | {"format": FORMAT, "version": VERSION, "planes": PLANE_NAMES, "axes": AXES, "branches": branches}
        | {"verifier": described, "recognizers": list(map(header_of, model.recognizers))}
    )


def _require_modest(archive: Any) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ValueError("it unpacks to more than 1 GB")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
        raise ValueError("it is packed in an unknown way")


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'])) or 'header'}: {first['msg']}"
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)


def _model(header: ModelHeader, arrays: _Arrays) -> Model:
    classes = tuple(ModelClass(**each.model_dump()) for each in header.classes)
    branches = tuple(
        _branch(header, own, arrays_under(f"branches/{number}/", arrays)) for number, own in enumerate(header.branches)
    )
    if {index for branch in branches for index in branch.classes} != set(range(len(classes))):
        raise ValueError("its cascades do not find its classes")
    if len({branch.grid.scale_step for branch in branches}) > 1:
        raise ValueError("its cascades have different scale steps")
    verifier = _verifier(header.verifier, arrays_under("verifier/", arrays), classes) if header.verifier else None
    if not {each.class_name for each in header.recognizers} <= {each.name for each in classes}:
        raise ValueError("a recognizer is of a class that it lacks")
    recognizers = read_recognizers(header.recognizers, arrays, header.planes)
    return Model(classes, branches, header.min_size, verifier, header.size_tolerance, header.about, recognizers)


def _branch(model: ModelHeader, header: BranchHeader, arrays: _Arrays) -> Branch:
    window = WindowShape(**header.grid.window.model_dump())
    stages, bins = arrays["confidences"].shape
    if not (1 <= stages <= MAX_STAGES and 2 <= bins <= MAX_BINS):
        raise ValueError(f"it has {stages} stages of {bins} bins")
    if min(window.extent) < 0:
        raise ValueError("a feature lies outside the window")
    blank = Cascade.blank(window, stages, bins)
    # The file's own numbering of axes and planes becomes the engine's.
    for name in ("moves", "slopes"):
        columns = arrays[name]
        arrays[name] = np.zeros_like(blank.moves)
        arrays[name][..., [AXES.index(axis) for axis in model.axes]] = columns
    expected = {name: getattr(blank, name) for name in STAGE_ARRAYS} | {
        "fastest_thresholds": blank.thresholds,
        "bands": np.empty((stages, 2, len(BAND_QUANTILES)), np.float32),
        "mean_image": np.empty((window.height, window.width), np.uint8),
    }
    for name, like in expected.items():
        _require_like(name, arrays[name], like.shape, like.dtype)
    if max(abs(arrays[name]).max() for name in ("confidences", "moves", "slopes")) > MAX_TABLE_ENTRY:
        raise ValueError("its tables hold impossible numbers")
    features = arrays["features"]
    if not (np.isin(features[..., 0], range(len(model.planes))) & window.holds(features[..., 1:].astype(int))).all():
        raise ValueError("a feature lies outside the window")
    features[..., 0] = np.array([PLANE_NAMES.index(name) for name in model.planes])[features[..., 0]]
    if (np.diff(arrays["edges"].astype(np.int64)) < 0).any():
        raise ValueError("its bins are out of order")
    return Branch(
        cascade=replace(Cascade.of(window, arrays), darkness=header.darkness),
        grid=Grid(window, header.grid.step, header.grid.scale_step, header.grid.overhang),
        classes=header.classes,
        min_size=header.min_size,
        fastest_thresholds=arrays["fastest_thresholds"],
        bands=arrays["bands"],
        mean_image=arrays["mean_image"],
        grouping=Grouping(**header.grouping.model_dump()),
        least_scores=header.least_scores,
        fastest_step_factor=header.fastest_step_factor,
        fastest_size_factor=header.fastest_size_factor,
    )


def _verifier(header: VerifierHeader, arrays: _Arrays, classes: tuple[ModelClass, ...]) -> Verifier:
    layers = list[Layer]()
    depth = arrays["0/weights"].shape[2]
    if depth not in (2, 4):
        raise ValueError("its verifier reads neither grey nor colour")
    for number, own in enumerate(header.layers):
        weights, biases = arrays[f"{number}/weights"], arrays[f"{number}/biases"]
        _require_like("weights", weights, (len(weights), len(weights), depth, len(biases)), np.dtype(np.float32))
        _require_like("biases", biases, (len(biases),), np.dtype(np.float32))
        depth = len(biases)
        if depth % LANES or depth > MAX_DEPTH or max(abs(weights).max(), abs(biases).max()) > MAX_WEIGHT:
            raise ValueError("its verifier holds impossible numbers")
        layers.append(Layer(aligned_copy(weights), biases, own.stride, own.padding))
    network = Network(header.side, tuple(layers))
    sides = network.sides
    if min(sides) < 1 or max(sides) > network.side or sides[-1] != 1 or depth <= LOGITS.start + len(classes):
        raise ValueError("its verifier's layers do not fit together")
    if len(header.usual_sizes) not in (0, len(classes)):
        raise ValueError("its verifier has the sizes of other classes")
    conventions = Conventions(*(header.conventions[name] for name in Conventions._fields))
    largest_step = conventions.max_step * max(conventions.shift_unit, conventions.sides_unit)
    if largest_step > MAX_VERIFIER_STEP or not all(1e-3 <= number <= 1e3 for number in conventions):
        raise ValueError("its verifier holds impossible numbers")
    return Verifier(
        network=network,
        usual_sizes=np.array(header.usual_sizes).reshape(-1, 3),
        angle_periods=np.array([each.angle_period or 0 for each in classes]),
        grouping=Grouping(**header.grouping.model_dump()),
        conventions=conventions,
        **{name: getattr(header, name) for name in _VERIFIER_NUMBERS},
    )


def _require_like(name: str, array: np.ndarray, shape: tuple[int, ...], dtype: np.dtype) -> None:
    if (array.shape, array.dtype) != (shape, dtype) or not np.isfinite(array).all():
        raise ValueError(f"its {name} are not finite numbers of the right type and shape")
