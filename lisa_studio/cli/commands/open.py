"""`lisa-studio open`."""

from pathlib import Path
from typing import Annotated

import typer

from lisa_studio.errors import UserError


def command(path: Annotated[Path, typer.Argument(help="A project, or a folder of images.")]) -> None:
    """Open a project, or a folder of images, in the window."""
    from lisa_studio.gui.app import run

    if not path.exists():
        raise UserError(f"{path} does not exist. Give a project, or a folder of images.")
    raise typer.Exit(run(path.resolve()))
