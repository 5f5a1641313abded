"""A version that has no place in a chain yet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from erstwhile.core.text import digest
from erstwhile.language.markdown import Note
from erstwhile.store import entities, pages
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Cite
from erstwhile.store.pages import Version

MANUAL, BUILTIN = "manual", "builtin"


@dataclass(frozen=True)
class Claim:
    version: Version
    cites: Sequence[Cite] = ()
    subjects: Sequence[int] = ()
    note: Note | None = None

    @classmethod
    def copy_of(cls, tx: Tx, version: Version) -> "Claim":
        return cls(
            version, pages.cites_of(tx, [version.id]), entities.subjects_of(tx, [version.id])[version.id]
        )

    @property
    def placed_at(self) -> int:
        return self.version.placed_at

    @property
    def has_own_start(self) -> bool:
        return self.version.valid_from != self.version.said_at

    def but(self, **changes: Any) -> "Claim":
        return replace(self, version=self.version.but(**changes))

    def said_again(self, moment: int) -> "Claim":
        return self.but(said_at=moment, placed_at=moment, valid_from=moment)

    def fingerprinted(self, about: str | None = None) -> "Claim":
        """The same words on another day, or with another state, are another fact."""
        version = self.version
        facets = {
            "from": version.valid_from if self.has_own_start and version.occurred_at is None else None,
            "until": version.expires_at,
            "on": version.occurred_at,
            "owner": version.owner_id,
            "due": version.due,
            "state": None if version.state == "open" else version.state,
        }
        given = [f"{name} {value}" for name, value in facets.items() if value is not None]
        words = fact_digest(version.content, about)
        return self.but(digest=digest(words, *given) if given else words)


def fact_digest(text: str, about: str | None = None) -> str:
    """Equal for texts that differ only in case, spacing or the final stop. `about` is who "I" is."""
    return digest(re.sub(r"\s+", " ", text.casefold()).strip(" .!。"), about or "")


def marks(**details: Any) -> dict[str, Any]:
    """A fact's details: `lifted` if it is its speaker's own sentence, `completed` if it borrows words from the
    fact that it replaced, `by_hand` if a person restored or settled it, its `topic`, the `context` that says
    what it is about, and a caller's `metadata`."""
    return {name: value for name, value in details.items() if value}
