"""A contact sheet: one picture of a fall, as a grid of numbered frames."""

from .compose import write_contact_sheet

__all__ = ["write_contact_sheet"]
