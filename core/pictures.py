"""Labels pictures, lays them out in a grid, and writes them as PNG."""

import struct
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]  # rows from the top × columns × RGB

GAP = 4
DARK, RED, WHITE = (38, 38, 38), (200, 30, 30), (255, 255, 255)

# Each glyph is five pixels wide and seven high. Spaces separate its rows.
_GLYPHS = {
    "0": ".###. #...# #...# #...# #...# #...# .###.",
    "1": "..#.. .##.. ..#.. ..#.. ..#.. ..#.. .###.",
    "2": ".###. #...# ....# ...#. ..#.. .#... #####",
    "3": ".###. #...# ....# ..##. ....# #...# .###.",
    "4": "...#. ..##. .#.#. #..#. ##### ...#. ...#.",
    "5": "##### #.... ####. ....# ....# #...# .###.",
    "6": "..##. .#... #.... ####. #...# #...# .###.",
    "7": "##### ....# ...#. ..#.. .#... .#... .#...",
    "8": ".###. #...# #...# .###. #...# #...# .###.",
    "9": ".###. #...# #...# .#### ....# ...#. .##..",
    "-": "..... ..... ..... ##### ..... ..... .....",
}


def numbered(picture: Picture, number: int, ground: tuple[int, int, int] = DARK) -> Picture:
    rows = (".".join(parts) for parts in zip(*(_GLYPHS[sign].split() for sign in str(number)), strict=True))
    ink = np.array([[mark == "#" for mark in row] for row in rows]).repeat(2, axis=0).repeat(2, axis=1)
    ink = np.pad(ink, 6)
    result = picture.copy()
    result[: ink.shape[0], : ink.shape[1]] = np.where(ink[..., None], WHITE, ground)
    return result


def grid(tiles: Sequence[Picture], columns: int) -> Picture:
    height, width = tiles[0].shape[:2]
    columns, rows = min(columns, len(tiles)), -(-len(tiles) // columns)
    sheet = np.full((rows * (height + GAP) + GAP, columns * (width + GAP) + GAP, 3), DARK, np.uint8)
    for index, tile in enumerate(tiles):
        top, left = GAP + index // columns * (height + GAP), GAP + index % columns * (width + GAP)
        sheet[top : top + height, left : left + width] = tile
    return sheet


def png(picture: Picture) -> bytes:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    height, width = picture.shape[:2]
    # Filter 2 stores each row as its difference from the one above.
    changes = np.diff(picture.reshape(height, -1), axis=0, prepend=np.uint8(0))
    rows = np.column_stack([np.full(height, 2, np.uint8), changes])
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows.tobytes(), 4)) + chunk(b"IEND", b"")
    )
