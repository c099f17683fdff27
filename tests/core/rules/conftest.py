import pytest

from deadweight.core.model import EVENT_TYPES, OwnerEvent
from deadweight.core.rules import simulate
from deadweight.core.scenario import parse_scenario


class Played:
    """The history of one character, `C`, with short ways to ask about it."""

    def __init__(self, history):
        self.history = history

    def state(self, time, name="C"):
        return self.history.state(name, time)

    def values(self, attribute, *times, name="C"):
        return pytest.approx([self.state(time, name).attributes[attribute] for time in times])

    def logged(self, *types):
        return [event for event in self.history.events if not types or event.type in types]

    def types(self, *types):
        return [event.type for event in self.logged(*types)]

    def times(self, *types):
        return pytest.approx([event.time for event in self.logged(*types)])

    @property
    def reasons(self):
        return [event.reason for event in self.logged("rejected")]


@pytest.fixture
def play():
    """Runs ten seconds. Events are (time, type, fields), and other keywords describe the character."""

    def play(*events, top=None, stage=None, **character):
        rows = [
            {"time": time, "type": kind, "target": "C", **dict(*fields)} for time, kind, *fields in events
        ]
        for row in rows:
            if not issubclass(EVENT_TYPES[row["type"]], OwnerEvent):
                del row["target"]
        table = {"fps": 10, "frames": [0, 100], "character": [{"name": "C", **character}], "event": rows}
        return Played(simulate(parse_scenario(table | (top or {})), stage))

    return play
