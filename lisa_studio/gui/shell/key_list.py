"""The list of keys that `?` opens."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QTreeWidget, QTreeWidgetItem, QWidget

from lisa_studio.gui.widgets.controls import column

KeyRows = list[tuple[str, str]]

_GAP = 24  # px


def keys_of(actions: Iterable[QAction]) -> KeyRows:
    """The keys and the text of each action that has keys."""
    native = QKeySequence.SequenceFormat.NativeText
    return [
        (",  ".join(key.toString(native) for key in action.shortcuts()), action.iconText())
        for action in actions
        if action.shortcuts()
    ]


class KeyList(QDialog):
    def __init__(self, parent: QWidget, sections: dict[str, KeyRows]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.tree = QTreeWidget()
        self.tree.setColumnCount(2)
        self.tree.setHeaderHidden(True)
        self.tree.setRootIsDecorated(False)
        bold = self.font()
        bold.setBold(True)
        for title, rows in sections.items():
            section = QTreeWidgetItem(self.tree, [title])
            section.setFont(0, bold)
            section.addChildren([QTreeWidgetItem(list(each)) for each in rows])
        self.tree.expandAll()
        self.tree.resizeColumnToContents(0)
        self.tree.setColumnWidth(0, self.tree.columnWidth(0) + _GAP)
        self.setLayout(column(self.tree, margin=12))
        self.resize(720, 620)
