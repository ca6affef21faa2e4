"""Everything that a user can choose about a training. Each description is shown as help."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Perturbation(BaseModel):
    """How copies of the labelled objects differ from them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    shift: float = Field(
        default=1, ge=0, le=2, description="Largest shift, in half grid steps. 1 covers the gaps of the grid."
    )
    scale: float = Field(
        default=1, ge=0, le=2, description="Largest change of size, in half scale steps. 1 covers the gaps."
    )
    rotation: float = Field(default=15, ge=0, le=180, description="Largest turn to either side, in degrees.")
    flip: bool = Field(default=True, description="The object's mirror image is the same class.")
    distortion: float = Field(
        default=0.5, ge=0, le=1, description="How far the object is stretched and seen from the side."
    )
    light: float = Field(
        default=0.5, ge=0, le=1, description="How much contrast, gamma and the side of the light vary."
    )
    blur: float = Field(default=0.5, ge=0, le=1, description="How much some copies are blurred.")
    noise: float = Field(default=0.5, ge=0, le=1, description="How much sensor noise some copies get.")
    occlusion: float = Field(default=0.3, ge=0, le=1, description="The share of copies that are partly covered.")
    copies: int = Field(
        default=0, ge=0, le=10_000, description="Copies of each object in each round. 0 chooses by their number."
    )


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    seed: int = Field(default=0, ge=0, lt=2**31, description="The same labels, settings and seed give the same model.")
    stages: int = Field(
        default=1000, ge=1, le=5000, description="The most stages. Training stops sooner if they stop helping."
    )
    verifier: bool = Field(
        default=True, description="Let a small network name, score and tighten what the cascade lets through."
    )
    filter_stages: int = Field(default=141, ge=1, le=5000, description="The most stages in front of a verifier.")
    filter_side: int = Field(
        default=0,
        ge=0,
        le=64,
        multiple_of=8,
        description="The side of a window in front of a verifier, whatever window_size is. 0 takes 18 to 24 pixels.",
    )
    verifier_samples: int = Field(
        default=400_000, ge=1000, le=20_000_000, description="The most perturbed crops that the verifier learns from."
    )
    verifier_side: int = Field(
        default=0,
        ge=0,
        le=64,
        multiple_of=8,
        description="The side of the verifier's crop in pixels. 0 takes 32, or 40 where it must tell classes apart.",
    )
    any_angle: bool = Field(default=False, description="Find objects at any angle, although the labels are upright.")
    window_size: int = Field(
        default=28, ge=12, le=64, description="The largest side of the window in pixels, if it is square."
    )
    grid_step: float = Field(
        default=0.2, ge=0.01, le=0.5, description="The gap between windows, as a share of the window."
    )
    scale_step: float = Field(
        default=2**0.5, ge=1.05, le=2, description="The ratio between one window size and the next."
    )
    align: bool = Field(default=True, description="Move each window onto the object while deciding about it.")
    align_scale: bool = Field(
        default=True, description="Align the window's size too. The paper aligns only its position."
    )
    apply_rule: Literal["schedule", "paper"] = Field(
        default="schedule",
        description="When alignment is applied: after ever longer groups of stages unless validation data vetoes it, "
        "or, as in the paper, after any stage where that lowers the validation error (much slower).",
    )
    regressor: Literal["constant", "linear", "affine"] = Field(
        default="constant", description="The alignment step within a bin: the paper's equation 5, 3 or 4."
    )
    features_for: Literal["both", "detection"] = Field(
        default="both",
        description="Choose features that align as well as detect or, as in the paper, only for detecting.",
    )
    special_features: bool = Field(
        default=False,
        description="Follow each stage with stages whose features are chosen for alignment alone (SDP+LISA+SF).",
    )
    bins: int = Field(default=20, ge=2, le=64, description="Rows in each stage's table.")
    binning: Literal["weight", "count", "width"] = Field(
        default="weight", description="Bins of equal weight, of equal counts as in the paper, or of equal width."
    )
    weights: Literal["logistic", "exponential"] = Field(
        default="logistic", description="Samples' weights: bounded, or GentleBoost's own as in the paper."
    )
    ridge: float = Field(
        default=1,
        ge=0,
        le=100,
        description="How firmly the alignment tables are held small and smooth. The paper has 0.",
    )
    reject_rule: Literal["pace", "paper"] = Field(
        default="pace",
        description="Reject as the pace asks or, as in the paper, lose an equal share of positives at each stage.",
    )
    colour: Literal["auto", "never", "always"] = Field(
        default="auto", description="Read colour as well as brightness. Auto does if that helps on validation data."
    )
    shrinkage: float = Field(
        default=0.35, gt=0, le=1, description="Scales each table. Less overfits less, but needs more stages."
    )
    lost_positives: float = Field(
        default=0.05,
        ge=0,
        le=0.5,
        description="The share of validation windows on objects that all thresholds may reject.",
    )
    pace: float = Field(
        default=1.0,
        ge=0.1,
        le=10,
        description="How early background is rejected, within that budget. More detects faster.",
    )
    samples: int = Field(
        default=10_000, ge=200, le=40_000, description="Positives, and negatives, to learn from in each round."
    )
    candidates: int = Field(default=1200, ge=40, le=50_000, description="Features tried for each stage.")
    validation_share: float = Field(
        default=0.2, ge=0.05, le=0.5, description="The share of images held out for validation."
    )
    stock_negatives: bool = Field(
        default=True, description="Add generated clutter and stock photos when negatives are few."
    )
    perturbation: Perturbation = Perturbation()


PRESETS = {
    "instant": Settings(stages=42, verifier_samples=20_000, samples=2000, candidates=200, colour="always"),
    "fast": Settings(stages=250, filter_stages=63, verifier_samples=70_000, samples=5000, candidates=600),
    "balanced": Settings(),
    "accurate": Settings(
        stages=2000, filter_stages=269, verifier_samples=1_500_000, samples=20_000, candidates=2400, pace=0.6
    ),
    # The LISA paper as written. It names no scale step; a window that keeps its size needs a fine one.
    "paper": Settings(
        verifier=False,
        window_size=60,
        scale_step=1.26,
        align_scale=False,
        apply_rule="paper",
        features_for="detection",
        binning="count",
        weights="exponential",
        shrinkage=1,
        ridge=0,
        reject_rule="paper",
        colour="never",
        stock_negatives=False,
        perturbation=Perturbation(
            scale=0, rotation=0, flip=False, distortion=0, light=0, blur=0, noise=0, occlusion=0, copies=10
        ),
    ),
}
