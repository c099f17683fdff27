"""The built-in character: a jointed artist's mannequin, 1.8 m tall, facing -Y."""

from .build import add_mannequin, add_mannequins

__all__ = ["add_mannequin", "add_mannequins"]
