"""The column on the right: classes, the selected boxes, their attributes, and the model's help."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QScrollArea, QToolButton, QWidget

from lisa_studio.gui.label.attribute_panel import AttributePanel
from lisa_studio.gui.label.box_panel import BoxPanel
from lisa_studio.gui.label.class_panel import ClassPanel
from lisa_studio.gui.label.commands import Commands
from lisa_studio.gui.label.editor import Editor
from lisa_studio.gui.session import Session
from lisa_studio.gui.widgets.controls import STRETCH, column, menu_button, panel, row
from lisa_studio.gui.widgets.text import counted, plain_label

_MIN_WIDTH = 250


class SidePanel(QScrollArea):
    def __init__(self, session: Session, editor: Editor, commands: Commands) -> None:
        super().__init__(widgetResizable=True)
        self._session, self._pool, self._commands = session, editor.pool, commands
        self.classes, self.box, self.attributes = ClassPanel(session), BoxPanel(editor), AttributePanel(session, editor)
        self._selection_title = plain_label(role="heading")
        self.advice = plain_label(role="muted", wrap=True)
        self._needing_a_run = (commands.snap, commands.suggest, commands.useful, commands.audit)
        self._answers = panel(
            column(
                row(*map(_button, (commands.accept, commands.reject))),
                row(*map(_button, (commands.accept_all, commands.reject_all))),
                spacing=0,
            )
        )
        self._help = panel(column(*(row(_button(action), STRETCH) for action in self._needing_a_run), spacing=0))
        add_attribute = menu_button("plus", "Add an attribute", self.attributes.add_menu)
        sections = (
            column(plain_label("Classes", "heading"), self.classes),
            column(self._selection_title, self.box),
            column(row(plain_label("Attributes", "heading"), STRETCH, add_attribute), self.attributes, spacing=0),
            column(plain_label("The model helps", "heading"), self.advice, self._help, self._answers, spacing=4),
        )
        self.setWidget(panel(column(*sections, STRETCH, margin=8, spacing=12)))
        self.setMinimumWidth(_MIN_WIDTH)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for changed in (self._pool.selection_changed, self._pool.changed, session.detector_changed):
            changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        selected, trained = len(self._pool.selection), self._session.detector is not None
        self._selection_title.setText(f"{counted(selected, 'box')} selected" if selected else "No box selected")
        self.advice.setText(
            "Drag a box around each object, then press Enter. After a dozen or more, press Train: "
            "the model will suggest the rest."
        )
        self.advice.setVisible(not trained)
        self._help.setVisible(trained)
        self._answers.setVisible(bool(self._pool.suggestions or self._pool.moves))
        for action in self._needing_a_run:
            action.setEnabled(trained)


def _button(action: QAction) -> QWidget:
    button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setDefaultAction(action)
    return button
