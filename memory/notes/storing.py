"""Stores a Markdown note as a new version of its page."""

from dataclasses import dataclass
from typing import Any

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.base import ChunkBy
from erstwhile.core.slugs import check_slug, wing_of
from erstwhile.core.text import digest, storable
from erstwhile.core.times import now
from erstwhile.history.claims import Claim
from erstwhile.history.version_chains import VersionChains
from erstwhile.language.markdown import Note, parse_note, plain_text
from erstwhile.store import pages, views
from erstwhile.store.database import Tx
from erstwhile.store.pages import Version


@dataclass(frozen=True)
class Placement:
    slug: str
    chunk_by: ChunkBy
    collection: str | None = None
    path: str | None = None
    origin: str | None = None  # Tells apart ingested files of the same name.


def note_text(markdown: str, *, mask: bool) -> str:
    return storable("The note", markdown, limits.NOTE_CHARS, mask=mask)


def note_digest(place: Placement, text: str) -> str:
    return digest(text, place.chunk_by, place.collection, place.path)


def declared_slug(note: Note) -> str | None:
    """The slug in the front matter, unless it is unusable."""
    try:
        return check_slug(note.slug.strip("/")) if note.slug else None
    except InvalidInputError:
        return None


def note_details(note: Note, chunk_by: ChunkBy, origin: str | None) -> dict[str, Any]:
    opening = next((chunk for chunk in note.chunks if plain_text(chunk.text)), None)
    return {
        "summary": opening.text if opening else "",
        "summary_line": opening.line if opening else 1,
        "chunk_by": chunk_by,
        "origin": origin,
        **{key: getattr(note, key) for key in ("tags", "aliases", "links", "timeline")},
    }


def store_note(tx: Tx, place: Placement, text: str, note: Note | None = None) -> tuple[Version, bool]:
    """The note's current version, and whether that is new. `text` has been through `note_text`."""
    slug = check_slug(place.slug)
    chain = pages.history(tx, slug)
    if chain and chain[0].type != "note":
        raise InvalidInputError(
            f"{slug} is a fact, not a note. Change it with correct, or choose another slug."
        )
    if (
        chain
        and (last := views.latest(chain)).status == "current"
        and last.digest == note_digest(place, text)
    ):
        return last, False
    note = note or parse_note(text, place.chunk_by)
    moment = max([now(), *(earlier.ended_at or earlier.placed_at for earlier in chain)])
    version = Version(
        type="note",
        content=text,
        digest=note_digest(place, text),
        title=note.title or slug.rpartition("/")[2],
        wing=note.wing or wing_of(slug),
        collection=place.collection,
        path=place.path,
        said_at=moment,
        placed_at=moment,
        valid_from=moment,
        details=note_details(note, place.chunk_by, place.origin),
    )
    chains, claim = VersionChains(tx), Claim(version, note=note)
    return (chains.extend(slug, claim) if chain else chains.start_page(slug, claim)), True


def restore_note(tx: Tx, wanted: Version) -> Version:
    place = Placement(wanted.slug, wanted.details["chunk_by"], wanted.collection, wanted.path)
    return store_note(tx, place, wanted.content)[0]
