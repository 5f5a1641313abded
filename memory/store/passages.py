"""Passages and the keyword postings that point at them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple

import sqlalchemy as sa

from erstwhile.core.models.base import VersionStatus
from erstwhile.core.text import digest
from erstwhile.core.times import FOREVER
from erstwhile.store.database import Tx, among, batches, columns_of, own
from erstwhile.store.index_tables import PassageRow, PostingRow, TermRow
from erstwhile.store.namespace_state import NamespaceState
from erstwhile.store.pages import SET_ASIDE, Version

PASSAGES = PassageRow.__table__
POSTINGS = PostingRow.__table__
TERMS = TermRow.__table__

COUNT_BITS = 8  # A posting is one integer: the passage's number, then the term's count in these bits.
STATUSES: tuple[VersionStatus, ...] = ("current", "superseded", "retracted")
UNLISTED = len(STATUSES)  # The status of a passage that no search returns.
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
    "said_at",
    "ended_at",
    "expires_at",
    "occurred_at",
)


class Type(IntEnum):
    FACT = 0
    NOTE = 1
    TURN = 2


class Flag:
    """Plain integers: NumPy is slow to take an enum's member, and a query gives it dozens."""

    NAMES = 1  # Holds a note's title and aliases, one a line, instead of its text.
    QUESTION = 2
    ASSISTANT = 4
    REMAINDER = 8  # What is left of a turn's passage without its outdated words. It links to that turn.
    # What its words do, for ranking.
    TELLS_NOTHING = 16
    PERSONAL = 32
    RECOUNTS = 64
    QUANTITY = 128
    TIME = 256
    DECIDES = 512
    CHANGES = 1024
    PREFERS = 2048
    MONEY = 4096
    INTRODUCES = 8192
    OF_ANOTHER = 16384
    TASK = 32768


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


class Lifetime(NamedTuple):
    """When a passage is listed. One whose status is current stops being so at `valid_to`, by the clock."""

    valid_from: int
    said_at: int
    occurred_at: int
    status: int = 0
    valid_to: int = FOREVER
    ended_at: int = FOREVER
    expires_at: int = FOREVER


def lifetime_of(version: Version) -> Lifetime:
    status = 0 if version.outlasts_its_ending else STATUSES.index(version.status)
    return Lifetime(
        version.valid_from,
        version.said_at,
        version.said_at if version.occurred_at is None else version.occurred_at,
        UNLISTED if version.ending in SET_ASIDE else status,
        *(
            FOREVER if end is None else end
            for end in (version.valid_to, version.ended_at, version.expires_at)
        ),
    )


@dataclass(frozen=True)
class Owner:
    """The turn or version that passages belong to."""

    type: Type
    id: int
    lifetime: Lifetime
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


class NewRows:
    """Gathers passages, so that those of many turns are stored by a few statements."""

    def __init__(self, namespace: NamespaceState) -> None:
        self._namespace, self.posting_count = namespace, 0
        self._passages: dict[int, list[tuple[Any, ...]]] = {}  # By their head.
        self._owners: dict[int, tuple[int, int]] = {}
        self._postings: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, owner: Owner, new_passages: Iterable[NewPassage]) -> int:
        """Returns the number of the owner's first passage."""
        state, life = self._namespace, owner.lifetime
        head, link = state.passage_count, -1 if owner.link is None else owner.link
        rows = []
        for passage in new_passages:
            seq = state.passage_count
            state.passage_count += 1
            validity = (life.status, life.valid_from, life.valid_to)
            embedded = None if passage.embed_text == passage.text else passage.embed_text
            words = (passage.line, passage.heading, passage.text, embedded)
            times = (life.said_at, life.ended_at, life.expires_at, life.occurred_at)
            rest = (
                passage.length,
                int(passage.flags),
                *validity,
                owner.speaker or "",
                digest(passage.embed_text),
            )
            rows.append((seq, int(owner.type), link, *rest, *words, *times))
            for term, count in passage.terms.items():
                self._postings[term].append(seq << COUNT_BITS | min(count, 2**COUNT_BITS - 1))
            self.posting_count += len(passage.terms)
        if rows:
            self._passages[head], self._owners[head] = rows, (owner.id, owner.session_id)
        return head

    def set_owner(self, head: int, owner_id: int, session_id: int) -> None:
        """For a turn that had no id yet when it was added."""
        self._owners[head] = (owner_id, session_id)

    def pieces(self) -> Iterator[Callable[[Tx], None]]:
        """Each writes a few of the rows, which are then forgotten here."""
        namespace, revision = self._namespace.id, self._namespace.revision
        held, owners, postings, terms = self._passages, self._owners, self._postings, sorted(self._postings)
        self._passages, self._owners, self._postings, self.posting_count = {}, {}, defaultdict(list), 0
        passages = (
            (namespace, seq, revision, of, owners[head][0], head, link, owners[head][1], *rest)
            for head, rows in held.items()
            for seq, of, link, *rest in rows
        )
        tables: list[tuple[sa.Table, Iterable[tuple[Any, ...]], int]] = [
            (PASSAGES, passages, 100),
            (TERMS, ((namespace, term, revision) for term in terms), 500),
            (POSTINGS, ((namespace, term, entry) for term in terms for entry in postings[term]), 1000),
        ]
        return (
            partial(_insert, table, batch) for table, rows, most in tables for batch in batches(rows, most)
        )


def _insert(table: sa.Table, rows: list[tuple[Any, ...]], tx: Tx) -> None:
    tx.dialect.insert_rows(tx.connection, table, rows, skip_known=table is TERMS)


class Writer(NewRows):
    """Stores what it has gathered in the caller's transaction."""

    def __init__(self, tx: Tx) -> None:
        super().__init__(tx.namespace)
        self.tx = tx

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self.flush()

    def add(self, owner: Owner, new_passages: Iterable[NewPassage]) -> int:
        head = super().add(owner, new_passages)
        if self.posting_count > 200_000:
            self.flush()
        return head

    def flush(self) -> None:
        for piece in self.pieces():
            piece(self.tx)


_OWNED = sa.and_(
    own(PASSAGES), PASSAGES.c.type == sa.bindparam("of"), PASSAGES.c.owner_id == sa.bindparam("owner")
)
_SET_STATUS = sa.update(PASSAGES).where(_OWNED)
_NAMES = sa.case((PASSAGES.c.flags == int(Flag.NAMES), PASSAGES.c.text))
_CHANGED = sa.select(
    PASSAGES.c.speaker, _NAMES, PASSAGES.c.seq, *(PASSAGES.c[name] for name in NUMERIC)
).where(
    own(PASSAGES), PASSAGES.c.revision > sa.bindparam("after"), PASSAGES.c.revision <= sa.bindparam("upto")
)
_PASSAGES = sa.select(*columns_of(Passage, PASSAGES)).where(own(PASSAGES))
_UPDATE = sa.update(PASSAGES).where(own(PASSAGES), PASSAGES.c.seq == sa.bindparam("number"))
_WITH_LIFETIME = _PASSAGES.add_columns(
    *(PASSAGES.c[name].label(f"life_{name}") for name in Lifetime._fields)
).where(_OWNED)
_BY_SEQ = _PASSAGES.where(among(PASSAGES.c.seq))
_ASSISTANT_TURNS = sa.select(PASSAGES.c.owner_id).where(
    own(PASSAGES),
    among(PASSAGES.c.seq),
    PASSAGES.c.type + 0 == int(Type.TURN),
    PASSAGES.c.flags.bitwise_and(int(Flag.ASSISTANT)) > 0,
)


def follow_version(tx: Tx, version: Version) -> None:
    changes = lifetime_of(version)._asdict() | {"revision": tx.namespace.revision}
    tx.run(_SET_STATUS, of=int(Type[version.type.upper()]), owner=version.id, **changes)


def set_lifetime(tx: Tx, seq: int, lifetime: Lifetime) -> None:
    tx.run(_UPDATE, number=seq, revision=tx.namespace.revision, **lifetime._asdict())


def set_flags(tx: Tx, seq: int, flags: int) -> None:
    tx.run(_UPDATE, number=seq, revision=tx.namespace.revision, flags=flags)


def of_turn(tx: Tx, turn_id: int) -> list[tuple[Passage, Lifetime]]:
    rows = tx.run(_WITH_LIFETIME, of=int(Type.TURN), owner=turn_id)
    size = len(Lifetime._fields)
    return sorted(
        ((Passage(*row[:-size]), Lifetime(*row[-size:])) for row in rows), key=lambda pair: pair[0].seq
    )


def with_outdated_words(tx: Tx) -> set[int]:
    """The turns of which any passage has, or will have, an end."""
    ending = sa.select(PASSAGES.c.owner_id).where(
        PASSAGES.c.type == int(Type.TURN), PASSAGES.c.valid_to != FOREVER
    )
    return set(tx.run(ending.where(own(PASSAGES))).scalars())


def changed_since(tx: Tx, revision: int) -> Iterator[Sequence[Sequence[Any]]]:
    """Batches of rows: the speaker, a note's names, the passage's number, then the NUMERIC columns."""
    return tx.run(_CHANGED, after=revision, upto=tx.namespace.revision).partitions(10_000)


def labels(tx: Tx, seqs: Iterable[int]) -> dict[int, tuple[str, str | None]]:
    """Each passage's speaker, and a note's names."""
    statement = sa.select(PASSAGES.c.seq, PASSAGES.c.speaker, _NAMES).where(
        own(PASSAGES), among(PASSAGES.c.seq)
    )
    return {row[0]: (row[1], row[2]) for batch in batches(seqs) for row in tx.run(statement, ids=batch)}


def by_seq(tx: Tx, seqs: Iterable[int]) -> dict[int, Passage]:
    return {row[0]: Passage(*row) for batch in batches(seqs) for row in tx.run(_BY_SEQ, ids=batch)}


def _counted(tx: Tx) -> sa.ColumnElement[bool]:
    """Leaves out the passages of an upload that is under way."""
    return PASSAGES.c.seq < tx.namespace.passage_count if tx.namespace.uploader else sa.true()


def all_passages(tx: Tx) -> Iterator[Passage]:
    return (Passage(*row) for row in tx.run(_PASSAGES.where(_counted(tx)).order_by(PASSAGES.c.seq)))


def containing(tx: Tx, fragments: Iterable[str]) -> list[int]:
    """Passages whose text holds any of the fragments, in any ASCII case."""
    tests = (PASSAGES.c.text.icontains(fragment, autoescape=True) for fragment in fragments)
    return list(
        tx.run(sa.select(PASSAGES.c.seq).where(own(PASSAGES), _counted(tx), sa.or_(*tests))).scalars()
    )


def assistant_turns_among(tx: Tx, seqs: Iterable[int]) -> set[int]:
    return {turn for batch in batches(seqs) for turn in tx.run(_ASSISTANT_TURNS, ids=batch).scalars()}
