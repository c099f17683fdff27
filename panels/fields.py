"""Draws any stored group from its declaration, so that a new setting needs no panel code."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import bpy
from bpy.types import Scene, UILayout, UIList

from ..addon import data
from ..addon.views.in_use import in_words, value_in_use
from ..core.model.declare import Form, Kind, Setting, title
from .text import paragraph, room, text_width

LABEL_SHARE = 0.4  # of the width, in Blender's split layout
CHECK_BOX = 22  # px, as are these:
PADDING = 8
NUMBER = 64
# What a setting that is left out means, where no number stands in for it and nothing is worked out instead.
UNSET = {
    "Never": ("ragdoll_after", "revive_after", "deactivate_after"),
    "Unchanged": ("layer",),
    "Once": ("interval",),
    "Until it ends": ("duration", "until"),
    "From the style": ("fade",),
    "Every frame": ("tolerance",),
    "None": ("direction", "source"),
}


def settings_of(group: Any, only: Collection[str] | None = None, but: Collection[str] = ()) -> list[Setting]:
    return [each for each in group.settings if (only is None or each.name in only) and each.name not in but]


def draw_group(layout: UILayout, group: Any, settings: Iterable[Setting] | None = None) -> None:
    """Draw the common settings, then a closed section for each record or list and for advanced settings."""
    settings = list(group.settings if settings is None else settings)
    plain = [each for each in settings if not (_is_section(each) or each.encoded)]
    _draw_plain(layout, group, [each for each in plain if not each.advanced])
    for setting in sorted(filter(_is_section, settings), key=lambda each: each.advanced):
        _draw_section(layout, group, setting)
    advanced = [each for each in plain if each.advanced]
    if advanced and (body := fold(layout, f"{type(group).__name__}.advanced", "Advanced")):
        _draw_plain(body, group, advanced)


def section(layout: UILayout, name: str) -> tuple[UILayout, UILayout | None]:
    """Draw a section that starts closed, and return the layout of its body if it is open."""
    return layout.panel(name, default_closed=True)


def fold(layout: UILayout, name: str, label: str) -> UILayout | None:
    header, body = section(layout, name)
    header.label(text=label)
    return body


def _is_section(setting: Setting) -> bool:
    return setting.kind is Kind.RECORD or setting.form is not Form.SINGLE


def _draw_plain(layout: UILayout, group: Any, settings: list[Setting]) -> None:
    column = layout.column()
    for setting in settings:
        if hasattr(group, "form") and setting.name in ("rate", "interval", "amount"):
            _draw_speed(column, group, setting)
        else:
            draw_setting(column, group, setting)


def draw_setting(layout: UILayout, group: Any, setting: Setting) -> None:
    """Draw one plain setting. An optional one that is not set shows the value in use, greyed."""
    toggle = data.toggle_name(setting) if setting.optional else ""
    if not toggle or getattr(group, toggle):
        draw_field(layout, group, setting.name, toggle)
        return
    scene: Any = bpy.context.scene
    value = value_in_use(scene, group, setting)
    words = _meaning_of_unset(group, setting) if value is None else in_words(value, setting)
    left, right = _sides(layout, setting.label, text_width(words) + 2 * PADDING, has_check_box=True)
    switch, shown = left.row(), right.row(align=True)
    switch.alignment, shown.active = "LEFT", False
    # Both are buttons, because a real check box could not start the setting from the value in use.
    buttons: tuple[Any, ...] = (
        switch.operator("deadweight.set_value", text=setting.label, icon="CHECKBOX_DEHLT", emboss=False),
        shown.operator("deadweight.set_value", text=words, translate=False),
    )
    for button in buttons:
        button.path, button.in_scene = group.path_from_id(setting.name), isinstance(group.id_data, Scene)


def _meaning_of_unset(group: Any, setting: Setting) -> str:
    if group.path_from_id() == "deadweight.vary":
        return "Not varied"
    return next((words for words, names in UNSET.items() if setting.name in names), "Automatic")


def _draw_speed(layout: UILayout, attribute: Any, setting: Setting) -> None:
    """Draw one menu in place of three check boxes, since an automatic update has only two forms."""
    column = layout.column()
    column.active = attribute.auto != "none"
    if setting.name == "rate":
        draw_field(column, attribute, "form")
    if (attribute.form == "continuous") == (setting.name == "rate"):
        draw_field(column, attribute, setting.name)


def draw_field(layout: UILayout, group: Any, name: str, toggle: str = "", label: str = "") -> UILayout:
    """Draw one property and return its row. The label goes above it if both do not fit side by side."""
    described = group.bl_rna.properties[name]
    label = label or described.name
    if described.type == "BOOLEAN" and not toggle:
        column = _unsplit(layout)
        column.prop(group, name)
        return column
    several = getattr(described, "array_length", 0) > 0
    width = room() if several else _value_width(group, described)
    left, right = _sides(layout, label, width, has_check_box=bool(toggle))
    if toggle:
        left.prop(group, toggle, text=label)
    else:
        left.label(text=label)
    value = right.column(align=True) if several else right.row(align=True)
    value.active = not toggle or getattr(group, toggle)
    value.prop(group, name, text="")
    if described.is_animatable and isinstance(group, data.Group):
        value.prop_decorator(group, name)
    return value


def labelled(layout: UILayout, label: str) -> UILayout:
    """Draw a label as `draw_field` does, and return the row beside it."""
    left, right = _sides(layout, label, NUMBER)
    left.label(text=label)
    return right.row(align=True)


def _unsplit(layout: UILayout) -> UILayout:
    column = layout.column(align=True)
    column.use_property_split = column.use_property_decorate = False
    return column


def _sides(
    layout: UILayout, label: str, value_width: float, *, has_check_box: bool = False
) -> tuple[UILayout, UILayout]:
    """Return the layouts for a label and its value, which are side by side if both fit."""
    column = _unsplit(layout)
    share = max(LABEL_SHARE, (text_width(label) + PADDING + CHECK_BOX * has_check_box) / room())
    if value_width > room() * (1 - share):
        return column, column
    right = column.split(factor=share, align=True)
    left = right.row()
    left.alignment = "EXPAND" if has_check_box else "RIGHT"
    return left, right


def _value_width(group: Any, described: Any) -> float:
    value = getattr(group, described.identifier)
    if described.type == "ENUM":
        return text_width(title(value)) + 2 * CHECK_BOX
    if described.type == "POINTER":
        return text_width(value.name if value else "Object") + 3 * CHECK_BOX
    if described.type == "STRING":
        return max(text_width(value) + 2 * CHECK_BOX * bool(value), NUMBER)
    return NUMBER


def _draw_section(layout: UILayout, group: Any, setting: Setting) -> None:
    header, body = section(layout, f"{type(group).__name__}.{setting.name}")
    header.use_property_split = False
    value = getattr(group, setting.name)
    own = value.settings if setting.form is Form.SINGLE else ()
    switch = next((each.name for each in own if each.switch), "")
    holder, switch = (group, data.toggle_name(setting)) if setting.optional else (value, switch)
    if switch:
        header.prop(holder, switch)
    else:
        unit = f" ({setting.unit})" if setting.unit else ""
        header.label(text=f"{setting.label}{unit}{f': {len(value)}' if not own and len(value) else ''}")
    if body is None:
        return
    body.active = not switch or getattr(holder, switch)
    if setting.form is Form.SINGLE:
        draw_group(body, value, settings_of(value, but=[switch]))
    else:
        draw_list(body, group, setting)


def draw_list(layout: UILayout, group: Any, setting: Setting) -> None:
    """A list with its buttons, and the settings of its selected item."""
    items, index = getattr(group, setting.name), getattr(group, f"{setting.name}_index")
    row = layout.row()
    row.template_list(
        "DEADWEIGHT_UL_items", setting.name, group, setting.name, group, f"{setting.name}_index", rows=3
    )
    list_buttons(row.column(align=True), group, setting.name)
    if not items:
        paragraph(layout, f"{setting.description}. Press + to add one.", "INFO")
    elif index < len(items) and setting.kind is Kind.RECORD:
        draw_group(layout, items[index])


def list_buttons(column: UILayout, group: Any, name: str, *, add: bool = True) -> None:
    def button(layout: UILayout, operator: str, icon: Any) -> Any:
        made: Any = layout.operator(f"deadweight.{operator}_item", text="", icon=icon)
        made.path, made.in_scene = group.path_from_id(name), isinstance(group.id_data, Scene)
        return made

    count = len(getattr(group, name))
    if add:
        button(column, "add", "ADD")
    remove = column.row(align=True)
    remove.enabled = count > 0
    button(remove, "remove", "REMOVE")
    if count > 1:
        column.separator()
        button(column, "move", "TRIA_UP").step = -1
        button(column, "move", "TRIA_DOWN").step = 1


class DEADWEIGHT_UL_items(UIList):
    """The items of any declared list or named table."""

    def draw_item(  # type: ignore[override]
        self, _context: Any, layout: UILayout, group: Any, item: Any, _icon: int, _active: Any, index: str
    ) -> None:
        setting = settings_of(group, [index.removesuffix("_index")])[0]
        row = layout.row(align=True)
        if setting.form is Form.NAMED:
            row.prop(item, "name", text="", emboss=False)
        if setting.kind is not Kind.RECORD:
            row.prop(item, "value", text="")
        elif setting.form is Form.LIST:
            row.label(text=_caption(item, setting), translate=False)


def _caption(item: Any, setting: Setting) -> str:
    """Return an item's label: its name, or else its first setting, such as its object or type."""
    first = getattr(item, item.settings[0].name)
    words = getattr(first, "name", first)
    return words if words and isinstance(words, str) else re.sub(r"\B([A-Z])", r" \1", setting.type.__name__)
