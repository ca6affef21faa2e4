"""What happens in one turn of the event loop, during which the user has to wait."""

from PySide6.QtCore import QObject, QTimer


class ByTurn(QObject):
    """`turns` has, for each turn in which there were any, the objects that got an event of that kind or were noted."""

    def __init__(self, kind=None, watched=()):
        super().__init__()
        self.turns = []
        self._kind = kind
        self._same_turn = QTimer(self, singleShot=True)
        for each in watched:
            each.installEventFilter(self)

    def note(self, what):
        if not self._same_turn.isActive():
            self._same_turn.start()
            self.turns.append([])
        self.turns[-1].append(what)

    def eventFilter(self, watched, event):
        if event.type() == self._kind:
            self.note(watched)
        return False
