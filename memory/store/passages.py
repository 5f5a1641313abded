"""Passages and the keyword postings that point at them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import sqlalchemy as sa

from erstwhile.core.models.base import VersionStatus
from erstwhile.core.text import digest
from erstwhile.core.times import FOREVER
from erstwhile.store.database import Tx, among, batches, columns_of, own
from erstwhile.store.tables import PassageRow, PostingRow, TermRow

PASSAGES = PassageRow.__table__
POSTINGS = PostingRow.__table__
TERMS = TermRow.__table__

COUNT_BITS = 8  # A posting is one integer: the passage's number, then the term's count in these bits.
STATUSES: tuple[VersionStatus, ...] = ("current", "superseded", "retracted")
NUMERIC = (
    "type",
    "owner_id",
    "head",
    "link",
    "session_id",
    "length",
    "flags",
    "status",
    "valid_from",
    "valid_to",
)


class Type(IntEnum):
    FACT = 0
    NOTE = 1
    TURN = 2


class Flag(IntEnum):
    NAMES = 1  # Holds a note's title and aliases, one a line, instead of its text.
    QUESTION = 2
    ASSISTANT = 4


@dataclass(frozen=True)
class NewPassage:
    """A passage about to be stored."""

    text: str
    terms: Mapping[str, int]
    length: int
    embed_text: str
    heading: str = ""
    line: int | None = None
    flags: int = 0


@dataclass(frozen=True)
class Owner:
    """The turn or version that passages belong to."""

    type: Type
    id: int
    valid_from: int
    status: VersionStatus = "current"
    valid_to: int | None = None
    link: int | None = None
    session_id: int = 0
    speaker: str | None = None


@dataclass(frozen=True)
class Passage:
    seq: int
    type: int
    owner_id: int
    status: int
    valid_to: int
    flags: int
    line: int | None
    heading: str
    text: str


class Writer:
    """Gathers passages, so that those of many turns are stored by a few statements."""

    def __init__(self, tx: Tx) -> None:
        self.tx = tx
        self._passages: list[tuple[Any, ...]] = []
        self._postings: list[tuple[int, str, int]] = []

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self.flush()

    def add(self, owner: Owner, new_passages: Iterable[NewPassage]) -> int:
        """Returns the number of the owner's first passage."""
        state = self.tx.namespace
        head = state.passage_count
        for passage in new_passages:
            seq = state.passage_count
            state.passage_count += 1
            link = -1 if owner.link is None else owner.link
            place = (state.id, seq, state.revision, int(owner.type), owner.id, head, link, owner.session_id)
            status_fields = (STATUSES.index(owner.status), owner.valid_from, _end(owner.valid_to))
            embedded = None if passage.embed_text == passage.text else passage.embed_text
            words = (
                owner.speaker or "",
                digest(passage.embed_text),
                passage.line,
                passage.heading,
                passage.text,
                embedded,
            )
            self._passages.append((*place, passage.length, int(passage.flags), *status_fields, *words))
            self._postings += [
                (state.id, term, seq << COUNT_BITS | min(count, 2**COUNT_BITS - 1))
                for term, count in passage.terms.items()
            ]
        if len(self._postings) > 200_000:
            self.flush()
        return head

    def flush(self) -> None:
        tx = self.tx
        self._postings.sort()
        terms = [
            (tx.namespace.id, term, tx.namespace.revision)
            for term in dict.fromkeys(p[1] for p in self._postings)
        ]
        for table, rows in ((PASSAGES, self._passages), (POSTINGS, self._postings), (TERMS, terms)):
            if rows:
                tx.dialect.insert_rows(tx.connection, table, rows, skip_known=table is TERMS)
        self._passages, self._postings = [], []


def _end(valid_to: int | None) -> int:
    return FOREVER if valid_to is None else valid_to


_OWNED = sa.and_(
    own(PASSAGES), PASSAGES.c.type == sa.bindparam("of"), PASSAGES.c.owner_id == sa.bindparam("owner")
)
_SET_STATUS = sa.update(PASSAGES).where(_OWNED)
_NAMES = sa.case((PASSAGES.c.flags == int(Flag.NAMES), PASSAGES.c.text))
_CHANGED = sa.select(
    PASSAGES.c.speaker, _NAMES, PASSAGES.c.seq, *(PASSAGES.c[name] for name in NUMERIC)
).where(own(PASSAGES), PASSAGES.c.revision > sa.bindparam("after"))
_PASSAGES = sa.select(*columns_of(Passage, PASSAGES)).where(own(PASSAGES))
_BY_SEQ = _PASSAGES.where(among(PASSAGES.c.seq))
# One string for each term is several times faster to fetch than one row for each posting.
_POSTINGS = (
    sa.select(POSTINGS.c.term, sa.func.aggregate_strings(sa.cast(POSTINGS.c.entry, sa.Text), " "))
    .where(own(POSTINGS), among(POSTINGS.c.term, "terms"), POSTINGS.c.entry >= sa.bindparam("least"))
    .group_by(POSTINGS.c.term)
)
_TERMS_SINCE = sa.select(TERMS.c.term).where(own(TERMS), TERMS.c.since > sa.bindparam("after"))


def set_status(tx: Tx, of: Type, owner_id: int, status: VersionStatus, valid_to: int | None) -> None:
    status_fields = {
        "status": STATUSES.index(status),
        "valid_to": _end(valid_to),
        "revision": tx.namespace.revision,
    }
    tx.run(_SET_STATUS, of=int(of), owner=owner_id, **status_fields)


def changed_since(tx: Tx, revision: int) -> Iterator[Sequence[Sequence[Any]]]:
    """Batches of rows: the speaker, a note's names, the passage's number, then the NUMERIC columns."""
    return tx.run(_CHANGED, after=revision).partitions(10_000)


def by_seq(tx: Tx, seqs: Iterable[int]) -> dict[int, Passage]:
    return {row[0]: Passage(*row) for batch in batches(seqs) for row in tx.run(_BY_SEQ, ids=batch)}


def all_passages(tx: Tx) -> Iterator[Passage]:
    return (Passage(*row) for row in tx.run(_PASSAGES.order_by(PASSAGES.c.seq)))


def containing(tx: Tx, fragments: Iterable[str]) -> list[int]:
    """Passages whose text holds any of the fragments, in any ASCII case."""
    tests = (PASSAGES.c.text.icontains(fragment, autoescape=True) for fragment in fragments)
    return list(tx.run(sa.select(PASSAGES.c.seq).where(own(PASSAGES), sa.or_(*tests))).scalars())


def postings(tx: Tx, terms: Iterable[str], from_seq: int) -> dict[str, str]:
    """Each term's postings from a passage on, as integers separated by spaces."""
    least = from_seq << COUNT_BITS
    return {row[0]: row[1] for batch in batches(terms) for row in tx.run(_POSTINGS, terms=batch, least=least)}


def terms_since(tx: Tx, revision: int) -> list[str]:
    return list(tx.run(_TERMS_SINCE, after=revision).scalars())


def posting_counts(tx: Tx) -> dict[int, int]:
    seq = (POSTINGS.c.entry // sa.literal_column(str(2**COUNT_BITS), sa.Integer)).label("seq")
    return {
        row[0]: row[1] for row in tx.run(sa.select(seq, sa.func.count()).where(own(POSTINGS)).group_by(seq))
    }


def vocabulary_is_whole(tx: Tx) -> bool:
    in_postings = tx.run(
        sa.select(sa.func.count(POSTINGS.c.term.distinct())).where(own(POSTINGS))
    ).scalar_one()
    return bool(
        in_postings == tx.run(sa.select(sa.func.count()).select_from(TERMS).where(own(TERMS))).scalar_one()
    )
