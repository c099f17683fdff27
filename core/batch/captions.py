"""Writes a clip's name on its picture in a contact sheet."""

import numpy as np

from ..pictures import WHITE, Picture

SCALE, MARGIN = 2, 3

# Each glyph is five pixels high. Spaces separate its rows.
_LETTERS = {
    "A": ".#. #.# ### #.# #.#",
    "B": "##. #.# ##. #.# ##.",
    "C": ".## #.. #.. #.. .##",
    "D": "##. #.# #.# #.# ##.",
    "E": "### #.. ##. #.. ###",
    "F": "### #.. ##. #.. #..",
    "G": ".### #... #.## #..# .##.",
    "H": "#.# #.# ### #.# #.#",
    "I": "### .#. .#. .#. ###",
    "J": "..# ..# ..# #.# .#.",
    "K": "#..# #.#. ##.. #.#. #..#",
    "L": "#.. #.. #.. #.. ###",
    "M": "#...# ##.## #.#.# #...# #...#",
    "N": "#..# ##.# #.## #..# #..#",
    "O": ".##. #..# #..# #..# .##.",
    "P": "##. #.# ##. #.. #..",
    "Q": ".##. #..# #..# #.#. .#.#",
    "R": "##. #.# ##. #.# #.#",
    "S": ".## #.. .#. ..# ##.",
    "T": "### .#. .#. .#. .#.",
    "U": "#..# #..# #..# #..# .##.",
    "V": "#.# #.# #.# #.# .#.",
    "W": "#...# #...# #.#.# ##.## #...#",
    "X": "#.# #.# .#. #.# #.#",
    "Y": "#.# #.# .#. .#. .#.",
    "Z": "### ..# .#. #.. ###",
}
_SPACE = ".. .. .. .. .."


def captioned(picture: Picture, text: str, ground: tuple[int, int, int]) -> Picture:
    """Write the text in the bottom left corner. Signs other than the letters A to Z are left blank."""
    glyphs = (_LETTERS.get(sign, _SPACE).split() for sign in text.upper())
    rows = (".".join(parts) for parts in zip(*glyphs, strict=True))
    ink = np.array([[mark == "#" for mark in row] for row in rows]).repeat(SCALE, 0).repeat(SCALE, 1)
    ink = np.pad(ink, MARGIN)[:, : picture.shape[1]]
    result = picture.copy()
    result[-ink.shape[0] :, : ink.shape[1]] = np.where(ink[..., None], WHITE, ground)
    return result
