"""Lists what is public, a line for each fact that scripts, scenarios and files may rely on."""

import argparse
import dataclasses
import inspect

import bpy

import deadweight
from deadweight.addon.cli.commands import make_parser
from deadweight.core.model import EVENT_TYPES, Event, Scenario
from deadweight.core.model.declare import Kind, declared


def listing():
    deadweight.register()
    records = [("scenario", Scenario), *((f"event {name}", each) for name, each in EVENT_TYPES.items())]
    lines = [*_api(), *_operators(), *_commands("deadweight", make_parser())]
    return sorted({*lines, *(line for record in records for line in _settings(*record))})


def _function(name, function):
    parameters = inspect.signature(function).parameters.values()
    needed = [each.name for each in parameters if each.default is each.empty and "VAR" not in each.kind.name]
    yield f"{name}() needs {', '.join(needed) or 'nothing'}"
    for place, each in enumerate(parameters):
        how = "by name" if each.kind is each.KEYWORD_ONLY else f"in place {place}"
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"{name}() takes {each.name}{default} {how}"


def _api():
    yield from (f"deadweight.{name}" for name in deadweight.__all__)
    for name in deadweight.api.__all__:
        item, path = getattr(deadweight.api, name), f"api.{name}"
        yield path
        if inspect.isfunction(item):
            yield from _function(path, item)
        if dataclasses.is_dataclass(item):
            yield from (f"{path}.{each.name}" for each in dataclasses.fields(item) if each.name[0] != "_")
        for key, member in inspect.getmembers(item) if inspect.isclass(item) else ():
            if key[0] != "_" and inspect.isfunction(member):
                yield from _function(f"{path}.{key}", member)
            elif key[0] != "_" and isinstance(member, property):
                yield f"{path}.{key}"


def _operators():
    for name in dir(bpy.ops.deadweight):
        yield f"operator {name}"
        for each in getattr(bpy.ops.deadweight, name).get_rna_type().properties:
            if each.identifier != "rna_type" and not each.is_hidden:
                yield f"operator {name} takes {each.identifier}: {each.type}"
                for item in each.enum_items if each.type == "ENUM" else ():
                    yield f"operator {name} takes {each.identifier} = {item.identifier}"


def _commands(name, parser):
    actions = parser._actions
    needed = [" ".join(each.option_strings) or each.dest for each in actions if each.required]
    for action in actions:
        if isinstance(action, argparse._SubParsersAction):
            for command, child in action.choices.items():
                yield from _commands(f"{name} {command}", child)
            return
        for flag in action.option_strings:
            yield f"{name} {flag}{'' if action.nargs == 0 else ' VALUE'}"
            yield from (f"{name} {flag} {choice}" for choice in action.choices or ())
    yield f"{name} needs {', '.join(needed) or 'nothing'}"


def _settings(path, record):
    for setting in declared(record):
        place = f"{path}.{setting.key}"
        if setting.kind is Kind.RECORD:
            yield f"{place}: {setting.form.name.lower()} table"
            yield from _settings(place, setting.type) if setting.type is not Event else ()
        else:
            default = getattr(setting.default, "value", setting.default)
            value = "required" if setting.required else repr(default)
            yield f"{place}: {setting.form.name.lower()} {setting.kind.name.lower()}, {value}"
        for choice in setting.type if setting.kind is Kind.CHOICE else ():
            yield f"{place} = {choice.value}"
