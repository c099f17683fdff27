"""Wraps text to the panel's width, because Blender cuts labels off instead of wrapping them."""

from typing import Any

import blf
import bpy
from bpy.types import UILayout

MARGINS = 58  # px at scale 1: the tabs, the panel's padding and the scroll bar
ICON = 24
DEFAULT_WIDTH = 280


def ui_scale() -> float:
    return bpy.context.preferences.system.ui_scale or 1.0


def text_width(text: str) -> float:
    """Return the width of a label in pixels, at a UI scale of 1."""
    blf.size(0, bpy.context.preferences.ui_styles[0].widget.points * ui_scale())
    return float(blf.dimensions(0, text)[0]) / ui_scale()


def room() -> float:
    """The width of a panel's contents, in pixels at scale 1."""
    region = bpy.context.region
    return (region.width / ui_scale() if region else DEFAULT_WIDTH) - MARGINS


def wrapped(text: str, width: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
            continue
        while len(word) > 1 and text_width(word) > width:
            cut = max(1, int(len(word) * width / text_width(word)) - 1)
            lines.append(word[:cut])
            word = word[cut:]
        lines.append(word)
    return lines


def paragraph(layout: UILayout, text: str, icon: Any = "NONE", *, alert: bool = False) -> None:
    column = layout.column(align=True)
    column.scale_y, column.alert = 0.85, alert
    indented = icon != "NONE"
    for number, line in enumerate(wrapped(text, room() - ICON * indented - 10)):
        column.label(text=line, icon="BLANK1" if number and indented else icon, translate=False)


def hint(layout: UILayout, text: str) -> None:
    """Say what to do next."""
    paragraph(layout, text, "INFO")
