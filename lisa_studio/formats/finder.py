"""Finding the image that a label file means, wherever and however it was written down."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PureWindowsPath

from lisa_studio.formats.files import absolute
from lisa_studio.formats.images import IMAGE_SUFFIXES, list_files


def _folded(name: str) -> str:
    """macOS stores accents apart from their letters, and Windows ignores letter case."""
    return unicodedata.normalize("NFC", name).casefold()


def _parts(name: str) -> list[str]:
    return [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def _common_tail(parts: list[str], path: Path) -> int:
    """How many of the folders just above the file agree."""
    pairs = list(zip(reversed(parts[:-1]), reversed(path.parts[:-1]), strict=False))
    return next((depth for depth, (a, b) in enumerate(pairs) if _folded(a) != _folded(b)), len(pairs))


class ImageFinder:
    """Searches `folders`, and all below them. Each is listed once, and only if a name is not where it says."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders

    def find(self, name: str, beside: Sequence[Path], hint: str = "") -> Path | None:
        """`name` is tried from each folder of `beside` first. Of namesakes, one in a folder called `hint` wins."""
        parts = _parts(name)
        spelled = name.replace("\\", "/")
        for folder in beside:
            if _is_file(path := folder / spelled):
                return absolute(path)
        candidates = self.namesakes(name)
        if not (spelled.startswith(("/", "..")) or PureWindowsPath(name).drive):
            # A relative `test/1.jpg` is not `train/1.jpg`, though it may be `images/test/1.jpg` or plain `1.jpg`.
            candidates = [path for path in candidates if self._agrees(parts, path)]
        hinted = [path for path in candidates if _folded(hint) in map(_folded, path.parts[-3:-1])]
        return self.closest(name, candidates) or self.closest(name, hinted)

    def namesakes(self, name: str) -> list[Path]:
        """The images with that file name in any letter case; failing that, with that name plus a suffix."""
        parts = _parts(name)
        if not parts:
            return []
        return self._index.get(_folded(parts[-1])) or self._index.get(_folded(parts[-1]) + ".*", [])

    @staticmethod
    def closest(name: str, candidates: list[Path]) -> Path | None:
        """The candidate whose folders agree best with the name's. None if there is no single best."""
        parts = _parts(name)
        scores = [(_common_tail(parts, path), path.name == parts[-1]) for path in candidates]
        return candidates[scores.index(max(scores))] if scores and scores.count(max(scores)) == 1 else None

    def _agrees(self, parts: list[str], path: Path) -> bool:
        depth = _common_tail(parts, path)
        return depth == len(parts) - 1 or path.parents[min(depth, len(path.parents) - 1)] in self._folders

    @cached_property
    def _index(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in dict.fromkeys(path for folder in self._folders for path in list_files(folder, IMAGE_SUFFIXES)):
            index[_folded(path.name)].append(path)
            index[_folded(path.stem) + ".*"].append(path)
        return dict(index)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a name too long for this system, or in a folder that may not be read
        return False
