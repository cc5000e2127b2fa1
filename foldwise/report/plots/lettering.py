"""The width of a text in a plot, and the shortening of one that has too little room.

The reader's browser sets the text, in a font of its own. Widths here are those of DejaVu Sans, which matplotlib brings
and which is wider than the usual system fonts. They are in points.
"""

import unicodedata
from functools import cache
from itertools import accumulate, takewhile

from matplotlib.font_manager import findfont, get_font
from matplotlib.ft2font import LoadFlags

FONT, FONT_SIZE = "DejaVu Sans", 12
_BLANKED = ("Cc", "Cs", "Zl", "Zp")  # They would break the line, or the XML.


def text_width(text: str) -> float:
    return sum(map(_letter_width, text))


def shortened(text: str, room: float) -> str:
    """One line that fits. The middle goes, since long names tend to differ at an end."""
    line = "".join(" " if unicodedata.category(each) in _BLANKED or each in "\ufffe\uffff" else each for each in text)
    if _fitting(line, room) == line:
        return line
    room -= text_width("…")
    return f"{_fitting(line, 0.6 * room)}…{_fitting(line[::-1], 0.4 * room)[::-1]}"


def _fitting(text: str, room: float) -> str:
    ends = accumulate(map(_letter_width, text))
    return text[: sum(1 for _ in takewhile(lambda end: end <= room, ends))]


@cache
def _letter_width(letter: str) -> float:
    font = get_font(findfont(FONT))
    if not font.get_char_index(ord(letter)):
        return 1.05 * FONT_SIZE  # Mostly the square letters of East Asia.
    font.set_size(FONT_SIZE, 72)
    return font.load_char(ord(letter), LoadFlags.NO_HINTING).linearHoriAdvance / 2**16
