"""Keeps a command from writing over what it reads."""

from collections.abc import Iterable
from pathlib import Path

from lisa_studio.errors import UserError


def require_free(output: Path, used: Iterable[Path]) -> None:
    """Refuse an `output` that is a folder, a project's database, or one of the `used` files."""
    from lisa_studio.project import is_project

    if output.is_dir():
        raise UserError(f"{output} is a folder. Name a file to write, such as results.json.")
    if is_project(output) or output.resolve() in (path.resolve() for path in used):
        raise UserError(f"{output} would be overwritten, but it is needed. Write to another file.")
