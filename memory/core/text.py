"""Makes text from outside safe to store, tokenise and print."""

import hashlib
import re
import unicodedata
from typing import Literal

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.masking import mask_credentials
from erstwhile.core.priority import give_way

ERASED = "[erased]"

_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_INVISIBLE = re.compile("[\ud800-\udfff\ufeff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
_SPECIAL_TOKEN = re.compile(r"<\|(\w{1,40})\|>")
_PILED_MARKS = re.compile(r"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){30})")


def clean(text: str) -> str:
    """Drops what breaks databases, tokenizers or terminals, and composes accents."""
    give_way()
    text = _TERMINAL_CODES.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    text = _CONTROL.sub(" ", _INVISIBLE.sub("", text))
    return normalized("NFC", _SPECIAL_TOKEN.sub(r"<\1>", text))


def normalized(form: Literal["NFC", "NFKD"], text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a run longer than any language's is cut up."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _PILED_MARKS.split(text))


def storable(what: str, text: object, most: int, *, mask: bool = True) -> str:
    """Checks, cleans and masks text on its way into the store."""
    if not isinstance(text, str):
        raise InvalidInputError(f"{what} must be a string, not {type(text).__name__}.")
    limits.check_length(what, text, most)
    return mask_credentials(clean(text)) if mask else clean(text)


def digest(*parts: object) -> str:
    joined = "\x1f".join(map(str, parts)).encode(errors="replace")
    return hashlib.blake2b(joined, digest_size=12).hexdigest()


def shorten(text: str, most: int) -> str:
    """One line of at most `most` characters, cut between words where there are any."""
    line = " ".join(text.split())
    if len(line) <= most:
        return line
    return line[:most].rsplit(" ", 1)[0][: most - 1] + "…"


def estimate_tokens(text: str) -> int:
    """Needs no tokenizer: four bytes a token in ASCII, and more for other scripts, as in most models."""
    size = len(text.encode(errors="replace"))
    return (2 * size - len(text) + 3) // 4


def money(dollars: float) -> str:
    """One call often costs less than a cent."""
    return f"${dollars:,.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
