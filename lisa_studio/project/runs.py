"""A project's trainings. They are outside undo."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from lisa_studio.errors import UserError
from lisa_studio.project.store import Store

RunState = Literal["queued", "running", "finished", "cancelled", "interrupted", "failed"]
_SELECT = """
    SELECT runs.id, runs.name, ifnull(classes.name, class_name), state, created, settings, summary
    FROM runs LEFT JOIN classes ON classes.id = class_id"""


@dataclass(frozen=True)
class Run:
    id: int
    name: str
    class_name: str
    state: RunState
    created: datetime
    settings: Mapping[str, Any]
    summary: Mapping[str, Any]
    """What the trainer reports, such as why it stopped."""
    folder: Path
    """Holds its snapshot, curves, checkpoint and model."""

    @property
    def model_path(self) -> Path:
        return self.folder / "model.lisa"


class Runs:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self, class_name: str | None = None) -> list[Run]:
        """Oldest first."""
        runs = map(self._from_row, self._store.query(f"{_SELECT} ORDER BY runs.id"))
        return [run for run in runs if class_name in (None, run.class_name)]

    def get(self, run_id: int) -> Run:
        for row in self._store.query(f"{_SELECT} WHERE runs.id = ?", run_id):
            return self._from_row(row)
        raise UserError("That run has been deleted.")

    def add(self, class_name: str, settings: Mapping[str, Any], name: str = "") -> Run:
        """A queued run with an empty folder, called "Run N" unless it is given a name."""
        with self._store.edit("Add run") as db:
            # A restored backup may not know the newest folders.
            numbers = [int(path.name) for path in self._store.folder.glob("runs/*") if path.name.isdecimal()]
            numbers += [last for (last,) in db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'runs'")]
            run_id = max(numbers, default=0) + 1
            name, created = name or f"Run {run_id}", datetime.now(UTC).isoformat()
            db.execute(
                "INSERT INTO runs VALUES (?, ?, (SELECT id FROM classes WHERE name = ?), ?, 'queued', ?, ?, '{}')",
                (run_id, name, class_name, class_name, created, json.dumps(settings)),
            )
            run = self.get(run_id)
            run.folder.mkdir(parents=True)
        return run

    def update(self, run_id: int, state: RunState | None = None, **summary: Any) -> None:
        """Set the state, and add to the summary. Listeners hear of it even if only the run's files changed."""
        with self._store.edit("Update run") as db:
            run = self.get(run_id)
            merged = {**run.summary, **summary, "updated": datetime.now(UTC).isoformat()}
            db.execute(
                "UPDATE runs SET state = ?, summary = ? WHERE id = ?", (state or run.state, json.dumps(merged), run_id)
            )

    def rename(self, run_id: int, name: str) -> None:
        if not name.strip():
            raise UserError("The run needs a name.")
        with self._store.edit("Rename run") as db:
            db.execute("UPDATE runs SET name = ? WHERE id = ?", (name.strip(), run_id))

    def delete(self, run_id: int) -> None:
        """Its folder goes too, for good."""
        with self._store.edit("Delete run") as db:
            folder = self.get(run_id).folder
            db.execute("DELETE FROM runs WHERE id = ?", (run_id,))
        if folder.exists():
            shutil.rmtree(folder)

    def _from_row(self, row: tuple) -> Run:
        run_id, name, class_name, state, created, settings, summary = row
        folder = self._store.folder / "runs" / str(run_id)
        started = datetime.fromisoformat(created)
        return Run(run_id, name, class_name, state, started, json.loads(settings), json.loads(summary), folder)
