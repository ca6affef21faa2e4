"""The Train workspace."""

from lisa_studio.gui.requests import Request
from lisa_studio.gui.train.monitor import Monitor
from lisa_studio.gui.train.run_queue import RunQueue
from lisa_studio.gui.train.run_table import RunTable
from lisa_studio.gui.train.setup_panel import SetupPanel
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.controls import column, panel, row
from lisa_studio.gui.widgets.empty_state import EmptyState
from lisa_studio.gui.widgets.text import confirm
from lisa_studio.gui.workspace import Workspace
from lisa_studio.jobs.training.choices import flat
from lisa_studio.project import Change, Run, Topic


class TrainWorkspace(Workspace):
    def build(self) -> Steps:
        session = self.session
        self.queue = RunQueue(session, self)
        self.setup = SetupPanel(session, self.queue)
        self.monitor = Monitor(session, self.queue)
        self.table = RunTable(session, self.queue)
        yield
        table_and_log = self.splitter("log", self.table, self.monitor.log_view, sizes=[560, 340], in_proportion=True)
        below = panel(column(table_and_log, margin=10))
        self.runs = EmptyState(
            self.splitter("runs", self.monitor, below, sizes=[480, 190], vertical=True), "chart-bell-curve-cumulative"
        )
        self.page = EmptyState(self.splitter("setup", self.setup, self.runs, sizes=[290, 910]), "vector-square-edit")
        self.setLayout(row(self.page))
        self.add_action("Train", self.setup.train, "Ctrl+Return")

        self.queue.started.connect(self.table.refresh)
        self.table.selected.connect(self._show_run)
        self.table.settings_wanted.connect(self._take_settings)
        session.edited.connect(self._follow_edit)

    def entered(self) -> None:
        self._show_setup()
        self.table.refresh()

    def handle(self, request: Request) -> None:
        self.setup.train()

    def may_close(self) -> bool:
        run = self.queue.current
        return not run or confirm(self, f"“{run.name}” is still training. It can be resumed later.", "Stop and close")

    def shut_down(self) -> None:
        self.queue.shut_down()

    def _follow_edit(self, change: Change) -> None:
        if self.isVisible() and Topic.RUNS in change.topics:
            self.table.refresh()
        if change.topics & ~(Topic.RUNS | Topic.OPTIONS):
            self._show_setup()

    def _show_setup(self) -> None:
        if not self.session.project.classes.names():
            explanation = "A detector learns from boxes that you draw around objects."
            self.page.explain("Nothing to train on yet", explanation, "Go to Label", lambda: self.session.go("label"))
        elif self.isVisible():
            self.page.show_content()
            self.setup.refresh()

    def _show_run(self, run: Run | None) -> None:
        self.monitor.show_run(run)
        if run:
            self.runs.show_content()
        else:
            explanation = "Press Train, at the top right. It runs in the background, so you can go on labelling."
            self.runs.explain("No runs yet", explanation)

    def _take_settings(self, run: Run) -> None:
        self.setup.draft.choose_classes(run.class_names)
        self.setup.choose(self.setup.draft.preset, flat(run.settings))
        self.session.note(f"The next run will have the classes and settings of {run.name}.")
