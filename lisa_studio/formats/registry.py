"""The label formats: telling which one a source is in, and reading it."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from lisa_studio.errors import UserError
from lisa_studio.formats import coco, csv, cvat, dlib, labelme, opencv, voc, yolo
from lisa_studio.formats.assembly import assemble
from lisa_studio.formats.images import list_files
from lisa_studio.formats.labels import LabelSet
from lisa_studio.formats.parsing import HEAD_LETTERS, BadLabels, first_line, head
from lisa_studio.formats.reading import Reading
from lisa_studio.formats.splits import split_named
from lisa_studio.formats.writing import Files
from lisa_studio.progress import Progress, silent


@dataclass(frozen=True)
class Format:
    title: str
    read: Callable[[Reading], None]
    write: Callable[[LabelSet, Path], Files]
    file_name: str = ""
    """The usual name, for a format that is one file. The others are folders."""
    holds: tuple[str, ...] = ()
    """What it keeps besides boxes and classes."""


_USUAL = ("backgrounds", "fractions", "splits")
# Richest first, which is the order of choice for a folder that holds several.
FORMATS = {
    "coco": Format("COCO", coco.read, coco.write, "annotations.json", (*_USUAL, "ignore", "attributes")),
    "cvat": Format("CVAT for images", cvat.read, cvat.write, "annotations.xml", (*_USUAL, "ignore", "attributes")),
    "labelme": Format("LabelMe", labelme.read, labelme.write, "", (*_USUAL, "ignore", "attributes")),
    "voc": Format("Pascal VOC", voc.read, voc.write, "", (*_USUAL, "ignore", "attributes")),
    "dlib": Format("dlib imglab", dlib.read, dlib.write, "dataset.xml", ("backgrounds", "ignore")),
    "yolo": Format("YOLO", yolo.read, yolo.write, "", _USUAL),
    "opencv": Format("OpenCV info.dat", opencv.read, opencv.write, "", ("backgrounds", "splits")),
    "csv": Format("CSV", csv.read, csv.write, "labels.csv", ("fractions", "splits", "attributes")),
}
CROPS = "crops"
LABEL_SUFFIXES = frozenset(
    {".json", ".xml", ".txt", ".yaml", ".yml", ".data", ".names", ".labels", ".csv", ".tsv", ".dat", ".info", ".lst"}
)
_XML_ROOTS = {"annotation": "voc", "annotations": "cvat", "dataset": "dlib"}
_ONE_FILE_PER_IMAGE = ("voc", "yolo", "labelme")


def is_label_file(path: Path) -> bool:
    """Going by its suffix alone."""
    return path.suffix.lower() in LABEL_SUFFIXES


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise UserError(f"There is no format {name!r}. Choose one of: {', '.join(FORMATS)}.")
    return FORMATS[name.lower()]


def read_labels(
    source: Path,
    format_name: str | None = None,
    *,
    images: Path | None = None,
    negatives: Path | None = None,
    progress: Progress = silent,
) -> tuple[str, LabelSet]:
    """Read a label file, or a folder of them. Returns the name of its format too.

    `images` is a folder to look for the images in. `negatives` goes with a source that is a folder of crops.
    """
    if not source.exists():
        raise UserError(f"{source} does not exist. Check the path.")
    for folder in filter(None, (images, negatives)):
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder. Check the path.")
    source = source.resolve() if source.is_dir() else source.parent.resolve() / source.name
    found = _files_by_format(source)
    name = CROPS if negatives else (format_name or _choose(source, found)).lower()
    reading = Reading(source, found.get(name, []) if source.is_dir() else [source], progress)
    try:
        if name == CROPS:
            opencv.read_crops(reading, negatives and negatives.resolve())
        else:
            format_named(name).read(reading)
    except BadLabels as error:
        raise UserError(f"Cannot read a list of images in {reading.root}: {error}.") from error
    if not reading.drafts:
        raise UserError(f"{source} lists no images in the {name} format. Check the path and the format.")
    labels = assemble(reading, images and images.resolve(), name in _ONE_FILE_PER_IMAGE and not reading.is_part)
    if not format_name and (others := [other for other in FORMATS if other in found and other != name]):
        note = f"The folder also has labels as {' and '.join(others)}, which are read only if that format is chosen."
        labels = replace(labels, notes=(*labels.notes, note))
    return name, labels


def _choose(source: Path, found: dict[str, list[Path]]) -> str:
    for name in FORMATS:
        if name in found:
            return name
    if source.is_dir() and opencv.crop_folders(source, opencv.POSITIVES):
        return CROPS
    if source.is_dir():
        raise UserError(f"{source} has no label files. To label the images in it, open the folder instead.")
    raise UserError(f"{source} is not a label file of a known format ({', '.join(FORMATS)}). Check the path.")


def _files_by_format(source: Path) -> dict[str, list[Path]]:
    if not source.is_dir():
        by_suffix = {".json": "coco", ".xml": "voc", ".csv": "csv", ".tsv": "csv", ".dat": "opencv", ".yaml": "yolo"}
        name = "voc" if voc.is_split_list(source) else _recognise(source) or by_suffix.get(source.suffix.lower())
        if not name and split_named(source.stem):  # darknet's list of images
            name = "yolo"
        return {name: [source]} if name else {}
    recognised = {path: _recognise(path) for path in list_files(source, LABEL_SUFFIXES)}
    # An empty or damaged file among those of a format is one of them: a background, or something to report.
    usual = {(path.parent, path.suffix): name for path, name in recognised.items() if name in ("voc", "labelme")}
    found = defaultdict(list)
    for path, name in recognised.items():
        if name := name or usual.get((path.parent, path.suffix)):
            found[name].append(path)
    if len(found) > 1 and all(map(yolo.is_settings, found.get("yolo", ()))):  # other tools keep lists of classes too
        found.pop("yolo", None)
    return dict(found)


def _recognise(path: Path) -> str | None:
    """From the suffix and the first few kilobytes."""
    suffix, start = path.suffix.lower(), head(path)
    if suffix == ".json":
        if re.search(r'"(shapes|imagePath|imageData)"\s*:', start):
            return "labelme"
        # Some tools write a short list of categories beside labels of another format.
        keys = "images|annotations" + ("|categories|licenses" if len(start) == HEAD_LETTERS else "")
        return "coco" if re.search(rf'"({keys})"\s*:\s*\[', start) else None
    if suffix == ".xml":
        root = re.search(r"<(annotations?|dataset)[\s>/]", start)
        return _XML_ROOTS[root[1]] if root else None
    if suffix in (".yaml", ".yml", ".data"):
        return "yolo" if re.search(r"^\s*(names|nc|classes)\s*[:=]", start, re.MULTILINE) else None
    if re.search(r"x[ _-]?min|\bx1\b", start, re.IGNORECASE) and suffix in (".csv", ".tsv", ".txt"):
        return "csv"
    if yolo.is_settings(path) or (suffix == ".txt" and yolo.BOX_LINE.fullmatch(first_line(path))):
        return "yolo"
    return "opencv" if path.match("info*.dat") or opencv.INFO_LINE.fullmatch(first_line(path)) else None
