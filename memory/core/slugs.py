"""Page names."""

import re
import unicodedata

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.scope import check_name

WING_OF_KIND = {
    "decision": "decisions",
    "preference": "preferences",
    "fact": "facts",
    "action_item": "actions",
}
TURN_WING = "sessions"


def check_slug(slug: str) -> str:
    slug = unicodedata.normalize("NFC", check_name("slug", slug, limits.SLUG_CHARS))
    if "\\" in slug or any(part.strip() in ("", ".", "..") for part in slug.split("/")):
        raise InvalidInputError(f"The slug {slug!r} is not a relative path such as 'decisions/pricing'.")
    return slug


def slug_for(kind: str, topic: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub(r"['’]s\b", "", unicodedata.normalize("NFC", topic).lower()))
    return f"{WING_OF_KIND[kind]}/{'-'.join(words[:6])[:60].strip('-') or 'untitled'}"


def wing_of(slug: str) -> str:
    return slug.partition("/")[0]


def title_of(slug: str) -> str:
    name = slug.rpartition("/")[2].replace("-", " ")
    return name[:1].upper() + name[1:]


def turn_slug(session_id: str, turn_id: str) -> str:
    return f"{TURN_WING}/{session_id}#{turn_id}"


def slug_for_path(path: str) -> str:
    """A note's path without its suffix, and without what a slug can't hold."""
    printable = "".join(c if c.isprintable() and c != "\\" else " " for c in path.rpartition(".")[0] or path)
    return "/".join(part.strip() if part.strip(". ") else "_" for part in printable.split("/"))
