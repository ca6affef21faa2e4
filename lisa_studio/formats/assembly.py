"""From drafts to a label set: images are found and measured, and boxes checked against them."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from lisa_studio.engine.boxes import Box
from lisa_studio.formats.files import absolute
from lisa_studio.formats.finder import ImageFinder, common_folders, name_parts
from lisa_studio.formats.images import Header, ImageError, is_image, read_header
from lisa_studio.formats.labels import Label, LabelledImage, LabelSet, attribute_kinds
from lisa_studio.formats.parsing import counted
from lisa_studio.formats.reading import Draft, Notes, Reading

IMAGE_FOLDERS = ("images", "image", "img", "imgs", "jpegimages")
MAX_COORDINATE = 1e8
ROUNDING_PIXELS = 1


def assemble(reading: Reading, image_folder: Path | None, with_unlabelled: bool) -> LabelSet:
    """`with_unlabelled` adds the images that lie among the labelled ones, as not looked at."""
    for name in dict.fromkeys(label.class_name for draft in reading.drafts for label in draft.labels):
        if name is not None:
            reading.declare(name)
    notes, every_class = reading.notes, frozenset(reading.classes)
    images: dict[Path, LabelledImage] = {}
    located = list(zip(reading.drafts, _locate(reading, image_folder), strict=True))
    for draft, path in counted(located, "Checking images", reading.progress):
        image = _image(draft, path, reading, notes)
        complete = every_class if draft.complete is None else draft.complete
        image = replace(image, complete=complete - draft.unfinished if draft.unfinished else complete)
        images[image.path] = _joined(images[image.path], image) if image.path in images else image
    if with_unlabelled:
        for folder in dict.fromkeys(image.path.parent for image in images.values() if not image.missing):
            for path in sorted(path for path in folder.iterdir() if is_image(path) and path.name[0] != "."):
                if path not in images:
                    images[path] = _image(Draft(path.name, path), path, reading, notes)
    kinds = attribute_kinds(label for image in images.values() for label in image.labels)
    kinds |= {name: kind for name, kind in reading.attributes.items() if kinds.get(name) == "number"}
    return LabelSet(
        _numbered(list(images.values())),
        tuple(reading.classes.values()),
        kinds,
        (*reading.failures.values(), *notes.sentences()),
        tuple(reading.failures),
    )


def _locate(reading: Reading, image_folder: Path | None) -> list[Path | None]:
    root = reading.root
    siblings = [root.parent / spelling for name in IMAGE_FOLDERS for spelling in (name, name.title())]
    nearby = {path.resolve(): path for path in (*siblings, root.parent / "JPEGImages") if path.is_dir()}
    finders = [(ImageFinder([image_folder]), [image_folder])] if image_folder else []
    own = ImageFinder([root, *nearby.values()])
    paths = []
    for draft in counted(reading.drafts, "Finding images", reading.progress):
        places = [*draft.beside, draft.source.parent, root, *nearby.values()]
        hint = draft.split or reading.split_at(draft.source.parent)
        names = filter(None, (draft.preferred_name, draft.name))
        searches = [*finders, (own, places)]
        found = (finder.find(name, beside, hint) for name in names for finder, beside in searches)
        paths.append(next(filter(None, found), None))
    return _without_false_claims(reading.drafts, paths)


def _without_false_claims(drafts: list[Draft], paths: list[Path | None]) -> list[Path | None]:
    """`2019/a.jpg` and `2020/a.jpg` of one label file are two images, even if only one `a.jpg` can be found."""
    claims = defaultdict[tuple[Path, Path], dict[str, int]](dict)
    for draft, path in zip(drafts, paths, strict=True):
        if path:
            claims[draft.source, path][draft.name] = common_folders(draft.name, path)
    false = set()
    for (source, _), fits in claims.items():
        best, *others = sorted(fits.values(), reverse=True)
        for name, fit in fits.items():
            if fit < len(name_parts(name)) - 1 and (fit < best or best in others[:1]):
                false.add((source, name))
    return [None if (draft.source, draft.name) in false else path for draft, path in zip(drafts, paths, strict=True)]


def _image(draft: Draft, path: Path | None, reading: Reading, notes: Notes) -> LabelledImage:
    origin = absolute((draft.beside[0] if draft.beside else draft.source.parent) / draft.name.replace("\\", "/"))
    stated = draft.size if 0 < min(draft.size) <= max(draft.size) < MAX_COORDINATE else (0, 0)
    header, labels, doubtful = None, _sound(draft, notes), False
    if path is None and draft.embedded:
        notes.add("Images that exist only inside their label files, and that an import unpacks", draft.name)
    elif path is None:
        notes.add("Images not found, whose labels are kept for relinking", draft.name)
    else:
        try:
            header = read_header(path)
        except ImageError as error:
            reading.failures[path] = str(error)
    if header and draft.in_fractions:
        labels = [label.scaled(header.width, header.height) for label in labels]
    elif header and labels and stated not in ((0, 0), header[:2]):
        labels, doubtful, reason = _refitted(labels, stated, header)
        notes.add(reason, draft.name)
    if header:
        inside = [label for label in labels if _touches(label.box, header)]
        for _ in range(len(labels) - len(inside)):
            notes.add("Skipped boxes that lie wholly outside their image", draft.name)
        # Their objects may well be in the image, somewhere else.
        draft.unfinished.update(label.class_name or "" for label in labels if not _touches(label.box, header))
        labels = inside
    for reason in draft.skipped:
        notes.add(reason, draft.name)
    width, height = header[:2] if header else stated
    return LabelledImage(
        path=path or origin,
        file_name=draft.name if is_image(origin) or path is None else path.name,
        id=draft.id if isinstance(draft.id, int) else -1,
        source_id=draft.id if isinstance(draft.id, str) else None,
        width=width,
        height=height,
        labels=tuple(labels),
        split=draft.split or reading.split_at(draft.source.parent) or "train",
        group=draft.group,
        missing=path is None,
        needs_review=doubtful,
        in_fractions=draft.in_fractions and header is None,
        origin=origin,
        embedded_in=draft.source if draft.embedded and path is None else None,
    )


def _sound(draft: Draft, notes: Notes) -> list[Label]:
    labels = []
    for label in draft.labels:
        x, y, w, h = label.box
        if not all(abs(value) < MAX_COORDINATE for value in chain(label.box, *chain(*label.outline))):
            notes.add("Skipped boxes with impossible numbers", draft.name)
        elif x + w == x or y + h == y:
            notes.add("Skipped boxes with no width or no height", draft.name)
        elif w < 0 or h < 0:
            notes.add("Boxes whose swapped corners were put in order", draft.name)
            labels.append(label.scaled(1, 1))
        else:
            labels.append(label)
    return labels


def _touches(box: Box, image: Header) -> bool:
    return box.x < image.width and box.y < image.height and box.x + box.w > 0 and box.y + box.h > 0 and min(box[2:]) > 0


def _refitted(labels: list[Label], stated: tuple[int, int], image: Header) -> tuple[list[Label], bool, str]:
    """For labels made on an image of another size: the best guess, whether it is doubtful, and what to say."""
    width, height = stated
    if image.orientation > 4 and stated == (image.height, image.width):
        # The size is that before rotation. Boxes that overflow it show that the tool did turn the image.
        if any(label.box.x + label.box.w > width + 1 or label.box.y + label.box.h > height + 1 for label in labels):
            return labels, True, "Images stated in their size before EXIF rotation; boxes kept, marked for review"
        flip_x, flip_y = image.orientation in (6, 7), image.orientation in (7, 8)
        turned = [
            label.mapped(lambda x, y: (height - y if flip_x else y, width - x if flip_y else x)) for label in labels
        ]
        return turned, True, "Images labelled before their EXIF rotation; boxes turned with them, marked for review"
    across, down = image.width / width, image.height / height
    if max(abs(image.width - width), abs(image.height - height)) <= ROUNDING_PIXELS:
        return labels, False, "Images a pixel off their stated size; boxes kept"
    if abs(across - down) * min(width, height) <= ROUNDING_PIXELS * max(1, across):
        scaled = [label.scaled(across, down) for label in labels]
        return scaled, True, "Images resized since labelling; boxes scaled with them, marked for review"
    return labels, True, "Images of another size than their labels state; boxes kept, marked for review"


def _joined(first: LabelledImage, second: LabelledImage) -> LabelledImage:
    """One image that is described twice. If either says it is for testing, it is."""
    known = {(label.class_name, label.box) for label in first.labels}
    return replace(
        first,
        labels=first.labels + tuple(label for label in second.labels if (label.class_name, label.box) not in known),
        complete=first.complete | second.complete,
        split="test" if second.split == "test" else first.split,
        needs_review=first.needs_review or second.needs_review,
    )


def _numbered(images: list[LabelledImage]) -> tuple[LabelledImage, ...]:
    """The source's own ids if they tell all images apart, and otherwise 1, 2, 3."""
    if len({image.id for image in images} - {-1}) == len(images):
        return tuple(images)
    return tuple(replace(image, id=number) for image, number in zip(images, count(1), strict=False))
