"""A project's images: which there are, their state, and where their files went."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lisa_studio.errors import UserError
from lisa_studio.formats.files import absolute, natural_key, relative_name
from lisa_studio.formats.finder import ImageFinder
from lisa_studio.formats.images import is_image, list_images
from lisa_studio.formats.labels import Split
from lisa_studio.progress import Progress, silent
from lisa_studio.project.classes import class_id
from lisa_studio.project.file_state import FileState, look_at
from lisa_studio.project.store import Store

SELECT_IMAGES = """
    SELECT id, file_name, split, video,
        EXISTS (SELECT 1 FROM labels WHERE image_id = images.id)
            OR EXISTS (SELECT 1 FROM complete WHERE image_id = images.id),
        ifnull(width, 0), ifnull(height, 0), ifnull(stamp, ''), ifnull(digest, ''), missing IS 1, needs_review IS 1
    FROM images LEFT JOIN files ON image_id = id"""
SELECT_COMPLETE = "SELECT image_id, name FROM complete JOIN classes ON classes.id = class_id"
STORE_FILE = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)"


class ImageEntry(NamedTuple):
    """An image as a list shows it: counts in place of its labels."""

    id: int
    folder: Path
    file_name: str
    split: Split
    group: str | None
    width: int
    """0 until the file has been labelled or checked."""
    height: int
    missing: bool
    needs_review: bool
    complete: frozenset[str]
    objects: dict[str, int]
    """By class, as are the suggestions."""
    suggestions: dict[str, int]

    @property
    def path(self) -> Path:
        return absolute(self.folder / self.file_name)


class Images:
    def __init__(self, store: Store) -> None:
        self._store = store

    def __len__(self) -> int:
        return self._store.query("SELECT count(*) FROM images")[0][0]

    def all(self) -> list[ImageEntry]:
        """In natural order."""
        return sorted(self._entries(""), key=lambda entry: natural_key(entry.file_name))

    def some(self, image_ids: Iterable[int]) -> list[ImageEntry]:
        """Those that still exist, in no particular order."""
        return self._entries("WHERE {} IN (SELECT value FROM json_each(?))", json.dumps(list(image_ids)))

    def get(self, image_id: int) -> ImageEntry:
        for entry in self.some([image_id]):
            return entry
        raise UserError("That image is no longer in the project.")

    def find(self, path: Path) -> int | None:
        """The id of the image at that path."""
        rows = self._store.query("SELECT id FROM images WHERE file_name = ?", self.name_of(path))
        return rows[0][0] if rows else None

    def name_of(self, path: Path) -> str:
        """The file name under which the project keeps, or would keep, that path."""
        return relative_name(path.parent.resolve() / path.name if self._is_outside(path) else path, self._store.folder)

    def add(self, paths: Iterable[Path], group: str | None = None) -> list[int]:
        """Add files, and folders with all below them, without reading any. Returns the ids, of known ones too."""
        names = []
        for path in paths:
            if path.is_dir():
                prefix, start = self.name_of(path / "_")[:-1], len(path.parts)
                names += [prefix + "/".join(found.parts[start:]) for found in list_images(path)]
            elif is_image(path) and path.is_file():
                names.append(self.name_of(path))
            else:
                raise UserError(f"{path} is not an image or a folder. Check the path.")
        with self._store.edit("Add images") as db:
            # A frame joins the split that its video is in.
            (split,) = db.execute("SELECT split FROM images WHERE video = ?", (group,)).fetchone() or ("train",)
            insert = "INSERT INTO images (file_name, split, video) VALUES (?, ?, ?)"
            known = "SELECT id FROM images WHERE file_name = ?"
            return [
                (db.execute(known, (name,)).fetchone() or (db.execute(insert, (name, split, group)).lastrowid,))[0]
                for name in names
            ]

    def remove(self, image_ids: Iterable[int]) -> None:
        """Their labels go too. The files stay."""
        ids = list(zip(image_ids))
        with self._store.edit("Remove images") as db:
            for table in ("labels", "rejected", "complete", "imported"):
                db.executemany(f"DELETE FROM {table} WHERE image_id = ?", ids)
            db.executemany("DELETE FROM images WHERE id = ?", ids)

    def set_complete(self, image_ids: Iterable[int], class_names: Iterable[str], complete: bool = True) -> None:
        image_ids = list(image_ids)
        with self._store.edit("Mark complete" if complete else "Mark incomplete") as db:
            pairs = [(image, known) for known in [class_id(self._store, n) for n in class_names] for image in image_ids]
            if complete:
                db.executemany("INSERT OR IGNORE INTO complete (image_id, class_id) VALUES (?, ?)", pairs)
            else:
                db.executemany("DELETE FROM complete WHERE image_id = ? AND class_id = ?", pairs)
            if len(image_ids) == 1:  # many at once are left to `check_files`, as reading them takes time
                self.remember_file(image_ids[0])

    def set_split(self, image_ids: Iterable[int], split: Split) -> None:
        """The other frames of their videos move with them."""
        chosen = "SELECT value FROM json_each(:ids)"
        with self._store.edit("Change split") as db:
            db.execute(
                f"UPDATE images SET split = :split WHERE id IN ({chosen}) "
                f"OR video IN (SELECT video FROM images WHERE id IN ({chosen}))",
                {"split": split, "ids": json.dumps(list(image_ids))},
            )

    def mark_reviewed(self, image_ids: Iterable[int]) -> None:
        with self._store.edit("Mark reviewed") as db:
            db.executemany("UPDATE files SET needs_review = 0 WHERE image_id = ?", zip(image_ids))

    def remember_file(self, image_id: int) -> None:
        """Note which file is being labelled, so that its replacement will be noticed."""
        rows = self._store.query(f"{SELECT_IMAGES} WHERE id = ?", image_id)
        if not rows:
            raise UserError("That image is no longer in the project.")
        self._store_states(self._changed_states(rows, silent))

    def check_files(self, progress: Progress = silent) -> None:
        """Look at every file, to learn sizes and to flag missing and replaced ones. Slow: use a worker thread."""
        self._store_states(self._changed_states(self._store.query(SELECT_IMAGES), progress))

    def relink(self, folder: Path) -> int:
        """Look in `folder` and below for the images that are missing. Returns how many were found."""
        rows = self._store.query(SELECT_IMAGES)
        paths = {row[0]: absolute(self._store.folder / row[1]) for row in rows}
        lost = [row for row in rows if not paths[row[0]].is_file()]
        finder = ImageFinder([folder.resolve()])
        taken = set(paths.values())
        found = {}
        for row in lost:
            known = FileState(*row[5:])
            candidates = [path for path in finder.namesakes(row[1]) if path not in taken]
            same = [path for path in candidates if known.digest and look_at(path, known, False).digest == known.digest]
            if (path := same[0] if same else finder.closest(row[1], candidates)) is not None:
                found[row[0]] = path
                taken.add(path)
        self.set_paths(found)
        return len(found)

    def set_paths(self, paths: dict[int, Path]) -> None:
        """Point images at other files. They keep their labels, and are flagged if the file is not the same."""
        with self._store.edit("Relink images") as db:
            for image_id, path in paths.items():
                if self.find(path) not in (None, image_id):
                    raise UserError(f"{path} is in the project already. Remove that entry first.")
                db.execute("UPDATE images SET file_name = ? WHERE id = ?", (self.name_of(path), image_id))
                self.remember_file(image_id)

    def _is_outside(self, path: Path) -> bool:
        return ".." in path.parts or not path.is_relative_to(self._store.folder)

    def _changed_states(self, rows: list[tuple], progress: Progress) -> list[tuple]:
        changed = []
        for done, row in enumerate(rows):
            progress("Checking images", done / len(rows))
            known = FileState(*row[5:])
            if (state := look_at(self._store.folder / row[1], known, bool(row[4]))) != known:
                changed.append((row[0], *state))
        return changed

    def _store_states(self, states: list[tuple]) -> None:
        if states:
            with self._store.edit("Check images") as db:
                db.executemany(STORE_FILE, states)

    def _entries(self, where: str, *parameters: object) -> list[ImageEntry]:
        complete, objects, suggestions = defaultdict(list), defaultdict[int, dict](dict), defaultdict[int, dict](dict)
        for image_id, name in self._store.query(f"{SELECT_COMPLETE} {where.format('image_id')}", *parameters):
            complete[image_id].append(name)
        counts = (
            "SELECT image_id, name, accepted, suggested FROM (SELECT image_id, class_id, "
            "sum(score IS NULL AND NOT ignored) AS accepted, count(score) AS suggested "
            f"FROM labels {where.format('image_id')} GROUP BY image_id, class_id) JOIN classes ON id = class_id"
        )
        for image_id, name, accepted, suggested in self._store.query(counts, *parameters):
            if accepted:
                objects[image_id][name] = accepted
            if suggested:
                suggestions[image_id][name] = suggested
        return [
            ImageEntry(
                image_id, self._store.folder, name, split, group, width, height, bool(missing), bool(review),
                frozenset(complete[image_id]), objects[image_id], suggestions[image_id],
            )
            for image_id, name, split, group, _, width, height, _, _, missing, review
            in self._store.query(f"{SELECT_IMAGES} {where.format('id')}", *parameters)
        ]  # fmt: skip
