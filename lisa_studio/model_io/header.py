"""The JSON header of a model file: every constant that its tables depend on, and the limits on each."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from lisa_studio.model_io.recognizer_file import RecognizerHeader

VERSION = 2
FORMAT = "lisa-studio model"
MAX_CLASSES = 1000
Score = Annotated[float, Field(ge=-1e9, le=1e9)]
Size = Annotated[float, Field(ge=1, le=1e6)]
Scale = Annotated[float, Field(ge=1, le=8)]
Share = Annotated[float, Field(ge=0, le=1)]
Spread = Annotated[float, Field(ge=0.01, le=1000)]
Weight = Annotated[float, Field(ge=0, le=1000)]


class _Strict(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, from_attributes=True)


class FileKind(_Strict):
    format: Literal["lisa-studio model"]
    version: int = Field(ge=1)


class ClassHeader(_Strict):
    name: str
    threshold: float
    angle_period: Literal[90, 180, 360] | None


class WindowHeader(_Strict):
    width: int = Field(ge=2, le=128)
    height: int = Field(ge=2, le=128)
    context: int = Field(ge=-8, le=16)
    max_shift: float = Field(ge=0, le=0.5)
    max_scales: tuple[Scale, Scale]
    angle_period: Literal[0, 90, 180, 360]


class GridHeader(_Strict):
    window: WindowHeader
    step: float = Field(ge=0.01, le=0.5)
    scale_step: float = Field(ge=1.05, le=2)
    overhang: float = Field(ge=0, le=0.5)


class GroupingHeader(_Strict):
    same_object: float = Field(gt=0, le=1)
    softness: float = Field(ge=0.01, le=1000)
    agreement: Weight
    covered_cost: Weight
    covered_share: Weight
    thinnest: Share


class BranchHeader(_Strict):
    grid: GridHeader
    darkness: float = Field(ge=1, le=255)
    classes: tuple[int, ...] = Field(min_length=1)
    min_size: Size
    grouping: GroupingHeader
    least_scores: tuple[Score, Score]
    fastest_step_factor: float = Field(default=1, ge=1, le=2)
    fastest_size_factor: Scale = 1


class LayerHeader(_Strict):
    stride: int = Field(ge=1, le=4)
    padding: int = Field(ge=0, le=3)


class VerifierHeader(_Strict):
    side: int = Field(ge=8, le=128)
    layers: list[LayerHeader] = Field(min_length=1, max_length=16)
    margin: float = Field(ge=0, le=4)
    fit_weight: Weight
    cascade_weight: Weight
    cascade_offset: Score
    second_look: Score
    unmoved: Share
    keeps_inside: bool
    upright_at_border: bool = False
    usual_sizes: list[tuple[Score, Spread, Spread]]
    max_size_cost: Weight
    grouping: GroupingHeader
    conventions: dict[str, float]


class ModelHeader(FileKind):
    planes: list[str]  # what each number in a feature stands for
    axes: list[str]  # the columns of `moves` and `slopes`
    classes: list[ClassHeader] = Field(min_length=1, max_length=MAX_CLASSES)
    branches: list[BranchHeader] = Field(min_length=1, max_length=MAX_CLASSES)
    min_size: Size
    size_tolerance: Scale
    verifier: VerifierHeader | None
    about: dict[str, Any]
    recognizers: list[RecognizerHeader]
