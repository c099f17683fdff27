"""Writes the reference page and the JSON Schema: `python -m deadweight.core.reference docs`."""

import dataclasses
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from .model import (
    EVENT_TYPES,
    AttributeOverride,
    Character,
    Event,
    HealthOverride,
    Owner,
    OwnerEvent,
    Prop,
    RagdollOverride,
    Scenario,
)
from .model.declare import LARGEST, Form, Kind, Record, Setting, Unit, declared, summary
from .rules.log import LOGGED_TYPES, Blow, Logged, Outcome, Reason
from .scenario.schema import json_schema
from .scenario.write import dump_value

_INTRODUCTION = """\
# Reference

Every key of a scenario, and every logged event. A panel shows the same settings, and
[the rules](hits.md#the-rules) say how they act together.
`python -m deadweight.core.reference docs` writes this page and
[the JSON Schema](scenario.schema.json) from the declarations in `core/model`."""

_NOUNS = {
    Kind.BOOL: "true or false",
    Kind.INT: "integer",
    Kind.FLOAT: "number",
    Kind.TEXT: "text",
    Kind.FILE: "path",
    Kind.VECTOR: "[x, y, z]",
    Kind.RANGE: "[low, high]",
    Kind.FRAME_RANGE: "[first, last]",
}
_SECTIONS: dict[type[Record], str] = {
    AttributeOverride: "Attribute",
    HealthOverride: "Health",
    RagdollOverride: "Ragdoll",
    Event: "Events",
}


def documents() -> dict[str, str]:
    """The generated files' text, by name."""
    page = "\n\n".join([_INTRODUCTION, *_settings(), *_events(), *_log()])
    return {"reference.md": page + "\n", "scenario.schema.json": _laid_out(json_schema()) + "\n"}


def _laid_out(value: object, depth: int = 0) -> str:
    """JSON with one line for each setting."""
    if not isinstance(value, dict) or (depth > 1 and '"properties"' not in json.dumps(value)):
        return json.dumps(value, ensure_ascii=False)
    indent = "  " * depth
    lines = (f"{indent}  {json.dumps(key)}: {_laid_out(item, depth + 1)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def _nested(record_type: type[Record]) -> Iterator[type[Record]]:
    yield record_type
    for setting in declared(record_type):
        if setting.kind is Kind.RECORD and setting.type not in _SECTIONS:
            yield from _nested(setting.type)


def _settings() -> Iterator[str]:
    yield "## Settings"
    for record_type in dict.fromkeys(_nested(Scenario)):
        yield f"### {record_type.__name__}"
        yield f"{summary(record_type)}."
        if record_type is Prop:
            keys = ", ".join(f"`{setting.key}`" for setting in declared(Owner))
            yield f"It has these keys of a [{Character.__name__}](#character): {keys}."
            continue
        if record_type.shorthand:
            yield f"A single value in place of the table sets its `{record_type.shorthand}`."
        yield _table(declared(record_type))


def _events() -> Iterator[str]:
    shared = declared(OwnerEvent)
    untargeted = " and ".join(
        f"`{name}`" for name, event in EVENT_TYPES.items() if not issubclass(event, OwnerEvent)
    )
    yield "## Events"
    yield f"Each has a `type`, and either `frame` or `time`. All but {untargeted} have a `target`."
    yield _table(shared)
    for name, event in EVENT_TYPES.items():
        yield f"### `{name}` event"
        yield f"{summary(event)}."
        if own := [setting for setting in declared(event) if setting not in shared]:
            yield _table(own)


def _log() -> Iterator[str]:
    shared, blow = ([field.name for field in dataclasses.fields(base)] for base in (Logged, Blow))
    yield "## Logged events"
    yield (
        f"Each has a `type`, {_code(shared)}. A *blow* is {_code(blow)}; its impulse is a vector in N·s, and "
        "without a position it acts at the hitbox's centre."
    )
    rows = ["| Type | Fields | Meaning |", "|---|---|---|"]
    for name, logged in LOGGED_TYPES.items():
        is_blow = issubclass(logged, Blow)
        own = [
            field.name for field in dataclasses.fields(logged) if field.name not in shared + blow * is_blow
        ]
        rows.append(
            f"| `{name}` | {', '.join(filter(None, ['a blow' * is_blow, _code(own)]))} | {summary(logged)} |"
        )
    yield "\n".join(rows)
    yield f"A `reason` is one of {_code(Reason)}. An `outcome` is one of {_code(Outcome)}."


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(settings: Iterable[Setting]) -> str:
    rows = (f"| `{item.key}` | {_value(item)} | {_default(item)} | {_meaning(item)} |" for item in settings)
    return "\n".join(["| Key | Value | Default | Meaning |", "|---|---|---|---|", *rows])


def _value(setting: Setting) -> str:
    if setting.kind is Kind.RECORD:
        section = _SECTIONS.get(setting.type, setting.type.__name__)
        partial = setting.type in _SECTIONS and setting.type is not Event
        noun = "any keys of " * partial + f"[{section}](#{section.lower()})"
    else:
        unit = "" if setting.unit is Unit.FACTOR else setting.unit
        noun = ", ".join(filter(None, [_NOUNS.get(setting.kind, "choice"), _range(setting), unit]))
    return {Form.SINGLE: "", Form.LIST: "list of ", Form.NAMED: "by name: "}[setting.form] + noun


def _range(setting: Setting) -> str:
    if setting.max < LARGEST:
        return f"{setting.min:.10g} to {setting.max:.10g}"
    return "above 0" if setting.positive else f"from {setting.min:.10g}" if setting.min > -LARGEST else ""


def _default(setting: Setting) -> str:
    if setting.required:
        return "required"
    if setting.kind is Kind.RECORD or setting.default in (None, "", (), {}):
        return ""
    return f"`{json.dumps(dump_value(setting, setting.default))}`"


def _meaning(setting: Setting) -> str:
    choices = setting.type if setting.kind is Kind.CHOICE else ()
    return "<br>".join(
        [setting.description, *(f"`{item.value}`: {getattr(item, 'description', '')}" for item in choices)]
    )


if __name__ == "__main__":
    for file_name, text in documents().items():
        Path(sys.argv[1], file_name).write_text(text, encoding="utf-8", newline="\n")
