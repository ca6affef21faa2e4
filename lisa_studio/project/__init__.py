"""The labels on disk, their edits with undo, and the runs."""

from lisa_studio.project.changes import Change, Topic
from lisa_studio.project.database import DamagedProject
from lisa_studio.project.images import ImageEntry
from lisa_studio.project.project import Project, is_project
from lisa_studio.project.runs import Run, RunState
from lisa_studio.project.snapshots import load_snapshot, save_snapshot

__all__ = [
    "Change", "DamagedProject", "ImageEntry", "Project", "Run", "RunState", "Topic",
    "is_project", "load_snapshot", "save_snapshot",
]  # fmt: skip
