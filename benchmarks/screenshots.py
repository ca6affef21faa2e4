"""The pictures in the manual, made from the sample alone: one of each workspace, and Inspect playing."""

from pathlib import Path
from typing import Annotated

import typer
from PIL import Image

from benchmarks.sample_window import sample_window, settle
from lisa_studio.engine.boxes import ious
from lisa_studio.gui.inspect.exporter import pixels_of
from lisa_studio.gui.inspect.source import Aim
from lisa_studio.gui.inspect.workspace import InspectWorkspace
from lisa_studio.gui.shell.main_window import MainWindow
from lisa_studio.gui.workspace import WORKSPACES
from lisa_studio.jobs.inspection.export import write_gif
from lisa_studio.jobs.inspection.playback import moving_stages, storyboard
from lisa_studio.jobs.inspection.subject import Subject, Window
from lisa_studio.jobs.training.runs import add_run, train_run

SIZE = 1280, 720
TEST_SCENES = 10  # the first ones, which the pictures show, are not trained on
GIF_SPEED = 1.25
MAX_GIF_BYTES = 1_500_000
MAP_STAGE = 100


def train(window: MainWindow) -> None:
    project = window.session.project
    if not window.session.run:
        project.images.set_split([entry.id for entry in project.images.all()[:TEST_SCENES]], "test")
        train_run(project, add_run(project))
    settle(window)


def telling_window(subject: Subject) -> Window:
    """The window that gains most from alignment, on the largest label."""
    hits, face = subject.findings.hits, subject.truths[subject.truths[:, 3].argmax()]
    before, after = (
        ious(subject.grid.window.boxes(hits.starts, moves), face)[:, 0] for moves in (None, hits.alignments)
    )
    x, y, size = hits.starts[(2 * after - before).argmax()].tolist()
    return x, y, size


def save(window: MainWindow, path: Path) -> None:
    settle(window)
    Image.fromarray(pixels_of(window)).save(path, optimize=True)


def show_inspect(window: MainWindow, workspace: InspectWorkspace, folder: Path) -> None:
    inspector, views = workspace.inspector, workspace.views
    workspace.open(window.session.image_id, Aim(telling_window(inspector.case.subject)))
    settle(window)
    trace, frames = inspector.case.trace, []
    moments = storyboard(trace)
    for moment in moments:
        inspector.show(moment)
        frames.append(pixels_of(window))
    gif = folder / "inspect.gif"
    write_gif(gif, frames, [moment.seconds / GIF_SPEED for moment in moments])
    if gif.stat().st_size > MAX_GIF_BYTES:
        raise SystemExit(f"{gif} has {gif.stat().st_size:,} bytes, which is too many for the README.")

    moving = moving_stages(trace)
    inspector.seek(moving[len(moving) // 3])
    save(window, folder / "inspect.png")
    views.swap_pictures()
    views.image_card.map.setChecked(True)
    inspector.seek(MAP_STAGE)
    save(window, folder / "inspect-map.png")


def main(
    folder: Annotated[Path, typer.Option("--out", help="Where the pictures go.")] = Path("docs/images"),
    project: Annotated[Path | None, typer.Option(help="Keep the trained sample here, for the next time.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="A workspace's name; may be repeated.")] = None,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with sample_window(*SIZE, project) as window:
        train(window)
        for name in only or [entry.name for entry in WORKSPACES]:
            workspace = window.go(name)
            settle(window)
            if isinstance(workspace, InspectWorkspace):
                show_inspect(window, workspace, folder)
            elif workspace:
                save(window, folder / f"{name}.png")


if __name__ == "__main__":
    typer.run(main)
