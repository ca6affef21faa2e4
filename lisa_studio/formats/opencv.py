"""What cascade trainers take: `info.dat` with `bg.txt`, or a folder of positive crops with one of negatives.

They never draw negatives from an image with objects, so such an image is not taken as complete.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from lisa_studio.engine.boxes import Box
from lisa_studio.errors import UserError
from lisa_studio.formats.images import list_images
from lisa_studio.formats.labels import LabelledImage, LabelSet
from lisa_studio.formats.parsing import BadLabels, number, read_lines
from lisa_studio.formats.reading import DEFAULT_CLASS, Draft, Reading
from lisa_studio.formats.splits import split_of_file
from lisa_studio.formats.writing import Files, copy_of, distinct, flat_names, whole_pixels

INFO_LINE = re.compile(r"(.+?\.[A-Za-z]{3,4})\"?\s+(\d[-\d\s.]*)")
POSITIVES = ("pos", "positive", "positives", "positive_images", "p")
NEGATIVES = ("bg", "neg", "negative", "negatives", "negative_images", "n", "background", "backgrounds")


def read(reading: Reading) -> None:
    several = len({path.parent for path in reading.files}) > 1
    reading.read_each(reading.files, lambda path: _drafts(path, reading.declare(path.parent.name if several else "")))


def _drafts(info: Path, class_name: str) -> Iterator[Draft]:
    for line_number, line in read_lines(info):
        if not (match := INFO_LINE.fullmatch(line)):
            raise BadLabels(f"line {line_number} is not an image's name, a count, and x y w h for each box")
        count, *numbers = (number(text, f"a value on line {line_number}") for text in match[2].split())
        if len(numbers) != 4 * count or count % 1:
            raise BadLabels(f"line {line_number} announces {count:g} boxes, but has {len(numbers)} numbers after that")
        draft = Draft(match[1].strip('"'), info, complete=frozenset(), split=split_of_file(info))
        for start in range(0, len(numbers), 4):
            draft.add(class_name, Box(*numbers[start : start + 4]))
        yield draft
    for path in sorted(info.parent.iterdir()):
        if path.stem.lower() in NEGATIVES and path.suffix.lower() in (".txt", ".dat", ".lst"):
            for _, line in read_lines(path):
                yield Draft(line.strip('"'), path, complete=frozenset([class_name]))


def crop_folders(folder: Path, names: tuple[str, ...]) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name.lower() in names and path.is_dir())


def read_crops(reading: Reading, negatives: Path | None) -> None:
    """The source holds a folder of each kind, or with `negatives` may itself be the folder of crops."""
    if not reading.source.is_dir():
        raise UserError(f"{reading.source} is not a folder. Name the folder that holds the crops.")
    positives = crop_folders(reading.root, POSITIVES) or [reading.root]
    backgrounds = [
        path
        for folder in ([negatives] if negatives else crop_folders(reading.root, NEGATIVES))
        for path in list_images(folder)
    ]
    known_negative = set(backgrounds)
    reading.declare(DEFAULT_CLASS)
    for path in (path for folder in positives for path in list_images(folder) if path not in known_negative):
        draft = Draft(path.name, path, complete=frozenset(), in_fractions=True)
        draft.add(DEFAULT_CLASS, Box(0, 0, 1, 1))
        reading.drafts.append(draft)
    reading.drafts += (Draft(path.name, path) for path in backgrounds)


def write(labels: LabelSet, out: Path) -> Files:
    """The format knows one class, so each of several gets a folder."""
    named = flat_names(labels.images)
    several = len(labels.classes) > 1
    for class_name, folder_name in zip(labels.class_names, distinct(labels.class_names), strict=True):
        folder, prefix = (out / folder_name, "../images") if several else (out, "images")
        lines = [_line(f"{prefix}/{name}", image, class_name) for image, name in named if image.objects(class_name)]
        empty = [name for image, name in named if class_name in image.complete and not image.objects(class_name)]
        yield folder / "info.dat", "".join(lines)
        yield folder / "bg.txt", "".join(f"{prefix}/{name}\n" for name in empty)
    for image, name in named:
        yield from copy_of(image, out / "images" / name)


def _line(name: str, image: LabelledImage, class_name: str) -> str:
    boxes = [whole_pixels(label.box) for label in image.objects(class_name)]
    return " ".join([name, str(len(boxes)), *(str(value) for box in boxes for value in box)]) + "\n"
