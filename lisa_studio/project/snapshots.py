"""A project's labels at one moment, in memory or kept with a run."""

import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from lisa_studio.errors import UserError
from lisa_studio.formats.files import absolute, natural_key, relative_name, write_atomically
from lisa_studio.formats.labels import LabelledImage, LabelSet
from lisa_studio.project.attributes import SELECT_ATTRIBUTES
from lisa_studio.project.classes import SELECT_CLASSES, class_from_row
from lisa_studio.project.file_state import FileState, look_at
from lisa_studio.project.images import SELECT_COMPLETE, SELECT_IMAGES
from lisa_studio.project.labels import SELECT_LABELS, label_from_row
from lisa_studio.project.store import Store


def take_snapshot(store: Store) -> LabelSet:
    labels, complete, images = defaultdict(list), defaultdict(list), []
    with closing(sqlite3.connect(":memory:")) as copy:
        store.copy_to(copy)
        for row in copy.execute(f"{SELECT_LABELS} ORDER BY labels.id"):
            labels[row[0]].append(label_from_row(row))
        for image_id, name in copy.execute(SELECT_COMPLETE):
            complete[image_id].append(name)
        for image_id, name, split, group, labelled, *known in copy.execute(SELECT_IMAGES):
            path = absolute(store.folder / name)
            file = look_at(path, FileState(*known), bool(labelled))
            images.append(
                LabelledImage(
                    path, name, image_id, file.width, file.height, tuple(labels[image_id]),
                    frozenset(complete[image_id]), split, group, file.missing, bool(file.needs_review),
                )
            )  # fmt: skip
        classes = tuple(map(class_from_row, copy.execute(SELECT_CLASSES)))
        attributes = dict(copy.execute(SELECT_ATTRIBUTES))
    return LabelSet(tuple(sorted(images, key=lambda image: natural_key(image.file_name))), classes, attributes)


def save_snapshot(labels: LabelSet, path: Path) -> None:
    """Keep a label set whole, suggestions included. Image paths are stored relative to the file."""
    folder = path.parent.resolve()
    images = tuple(replace(image, path=Path(relative_name(image.path, folder))) for image in labels.images)
    write_atomically(path, TypeAdapter(LabelSet).dump_json(replace(labels, images=images)))


def load_snapshot(path: Path) -> LabelSet:
    try:
        labels = TypeAdapter(LabelSet).validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise UserError(f"{path}, the labels that this run saw, is missing or damaged. Train again.") from error
    folder = path.parent.resolve()
    paths = (absolute(folder / str(image.path).replace("\\", "/")) for image in labels.images)
    images = (replace(image, path=found) for image, found in zip(labels.images, paths, strict=True))
    return replace(labels, images=tuple(images))
