"""Random scenarios, drawn from the declarations so that a new setting is covered at once."""

from dataclasses import replace
from pathlib import Path

from hypothesis import HealthCheck, assume, settings
from hypothesis import strategies as st

from deadweight.core import model
from deadweight.core.errors import InputError
from deadweight.core.model.declare import OWNER_TABLES, Form, Kind, Refers, declared
from deadweight.core.scenario import check_scenario

NAMES = {
    Refers.NOTHING: ["a", "b"],
    Refers.OWNER: ["Guard", "Crate"],
    Refers.OBJECT: ["Marker"],
    Refers.ACTION: ["Clip"],
    Refers.ATTRIBUTE: ["Health", "Shield", "Stamina"],
    Refers.HITBOX: ["Hips"],
    Refers.MODIFIER: ["Poison", "Tonic"],
    Refers.ACTIVITY: ["Dodge", "Block"],
    Refers.STATE: ["Rage", "Death"],
    Refers.PERFORMANCE: ["auto", "kneel"],
    Refers.PROCESSOR: ["armor", "resistance"],
}
TABLE_KEYS = {field: NAMES[refers] for refers, field in OWNER_TABLES.items()}
NUMBERS = [0, 0.1, 1 / 3, 0.5, 1, 2, 2.5, 7, 30, 60, 100, 250, -1, -40]
SECONDS = 8


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def _number(setting, chance):
    fitting = [x for x in NUMBERS if setting.min <= x <= setting.max and (x > 0 or not setting.positive)]
    return (
        chance.choice([x for x in fitting if x == int(x)])
        if setting.kind is Kind.INT
        else float(chance.choice(fitting))
    )


def _item(setting, chance):
    match setting.kind:
        case Kind.RECORD:
            return _record(setting.type, chance)
        case Kind.BOOL:
            return chance.random() < 0.5
        case Kind.CHOICE:
            return chance.choice(list(setting.type))
        case Kind.TEXT:
            return chance.choice(NAMES[setting.refers])
        case Kind.FILE:
            return Path("thud.wav").absolute()
        case Kind.VECTOR:
            return tuple(_number(setting, chance) for _ in range(3))
        case Kind.RANGE:
            return tuple(sorted(_number(setting, chance) for _ in range(2)))
    return _number(setting, chance)


def _field(record_type, setting, chance):
    if setting.form is Form.SINGLE:
        return _item(setting, chance)
    if setting.form is Form.LIST:
        return tuple(_item(setting, chance) for _ in range(chance.randint(0, 2)))
    keys = (
        TABLE_KEYS[setting.name]
        if issubclass(record_type, model.Owner)
        else [chance.choice(NAMES[setting.refers])]
    )
    return {key: _item(setting, chance) for key in keys}


def _record(record_type, chance, **given):
    """Draws until the record has no fault, setting fewer fields each time."""
    share = 0.5
    while True:
        values = {
            setting.name: _field(record_type, setting, chance)
            for setting in declared(record_type)
            if setting.stored and (setting.required or chance.random() < share)
        }
        if issubclass(record_type, model.Owner):
            tables = [setting for setting in declared(record_type) if setting.name in TABLE_KEYS]
            values |= {setting.name: _field(record_type, setting, chance) for setting in tables}
        if record_type is model.Attribute and chance.random() < 0.6:
            form = chance.choice([{"rate": 30.0}, {"interval": 0.3, "amount": 7.0}])
            values |= (
                dict.fromkeys(["rate", "interval", "amount"])
                | form
                | {"auto": chance.choice(list(model.Auto))}
            )
        record = record_type(**values | given)
        if not any(record.faults()):
            return record
        share *= 0.9


@st.composite
def scenarios(draw, types=tuple(model.EVENT_TYPES), **fixed):
    """A character and a prop over eight seconds. Events are by time, so any frame rate can sample them."""
    chance = draw(st.randoms(use_true_random=True))
    times = draw(st.lists(st.integers(0, SECONDS * 6).map(lambda sixths: sixths / 6), max_size=40))
    guard = _record(model.Character, chance, name="Guard", hitboxes={"Hips": _record(model.Hitbox, chance)})
    crate = _record(model.Prop, chance, name="Crate")
    events = tuple(
        _record(model.EVENT_TYPES[chance.choice(types)], chance, frame=None, time=time) for time in times
    )
    points = tuple(_record(model.SpawnPoint, chance, group=group) for group in ("", *NAMES[Refers.NOTHING]))
    scenario = replace(
        _record(model.Scenario, chance, start_frame=None, spawn_points=points),
        **{
            "fps": 24.0,
            "frames": (0, SECONDS * 24),
            "characters": (guard,),
            "props": (crate,),
            "events": events,
        }
        | fixed,
    )
    try:
        check_scenario(scenario)
    except InputError:
        assume(False)
    return scenario
