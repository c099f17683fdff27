"""The JSON Schema of a scenario. It checks each value alone; the reader also checks how they combine."""

from typing import Any

from ..model import EVENT_TYPES, SCENARIO_VERSION, Event, Scenario
from ..model.declare import Form, Kind, Record, Setting, declared, summary
from . import limits
from .write import dump_value

_TYPES = {
    Kind.BOOL: "boolean",
    Kind.INT: "integer",
    Kind.FLOAT: "number",
    Kind.TEXT: "string",
    Kind.FILE: "string",
}
_TUPLES = {Kind.VECTOR: ("number", 3), Kind.RANGE: ("number", 2), Kind.FRAME_RANGE: ("integer", 2)}


def json_schema() -> dict[str, Any]:
    definitions: dict[str, Any] = {}
    root = _table(Scenario, definitions)
    root["properties"]["version"]["maximum"] = SCENARIO_VERSION
    root["properties"]["$schema"] = {"type": "string"}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Deadweight scenario"}
    return head | root | {"$defs": dict(sorted(definitions.items()))}


def _table(record_type: type[Record], definitions: dict[str, Any]) -> dict[str, Any]:
    settings = declared(record_type)
    properties = {setting.key: _field(setting, definitions) for setting in settings}
    required = [setting.key for setting in settings if setting.required]
    table = {"description": summary(record_type), "type": "object", "additionalProperties": False}
    if issubclass(record_type, Event):
        properties = {"type": {"const": record_type.type}, **properties}
        required.insert(0, "type")
        table["oneOf"] = [
            {"required": [key], "properties": {key: {"type": "number"}}} for key in ("frame", "time")
        ]
    table |= {"properties": properties} | ({"required": required} if required else {})
    return {"anyOf": [properties[record_type.shorthand], table]} if record_type.shorthand else table


def _reference(record_type: type[Record], definitions: dict[str, Any]) -> dict[str, Any]:
    name = record_type.__name__
    if record_type is Event:
        definitions[name] = {"oneOf": [_reference(event, definitions) for event in EVENT_TYPES.values()]}
    elif name not in definitions:
        definitions[name] = _table(record_type, definitions)
    return {"$ref": f"#/$defs/{name}"}


def _field(setting: Setting, definitions: dict[str, Any]) -> dict[str, Any]:
    schema = _item(setting, definitions)
    if setting.form is Form.LIST:
        schema = {"type": "array", "items": schema}
    elif setting.form is Form.NAMED:
        schema = {"type": "object", "propertyNames": {"minLength": 1}, "additionalProperties": schema}
    if setting.optional:
        schema = (
            {**schema, "type": [schema["type"], "null"]}
            if "type" in schema
            else {"anyOf": [schema, {"type": "null"}]}
        )
    elif not setting.required and setting.kind is not Kind.RECORD:
        schema["default"] = dump_value(setting, setting.default)
    unit = f" ({setting.unit})" if setting.unit else ""
    return {"description": setting.description + unit, **schema}


def _item(setting: Setting, definitions: dict[str, Any]) -> dict[str, Any]:
    kind = setting.kind
    if kind is Kind.RECORD:
        return _reference(setting.type, definitions)
    if kind is Kind.CHOICE:
        return {"enum": [member.value for member in setting.type]}
    bounds = {"exclusiveMinimum" if setting.positive else "minimum": setting.min, "maximum": setting.max}
    if kind in _TUPLES:
        number, size = _TUPLES[kind]
        return {"type": "array", "items": {"type": number, **bounds}, "minItems": size, "maxItems": size}
    if setting.encoded:
        return {"type": "string"}
    if kind in (Kind.TEXT, Kind.FILE):
        return {"type": "string", "maxLength": limits.TEXT_LENGTH} | (
            {"minLength": 1} if setting.required else {}
        )
    return {"type": _TYPES[kind], **({} if kind is Kind.BOOL else bounds)}
