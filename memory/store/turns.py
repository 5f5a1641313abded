"""Sessions and their turns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import sqlalchemy as sa

from erstwhile.core.errors import NotFoundError
from erstwhile.core.models.conversations import Session, Turn
from erstwhile.core.scope import check_name
from erstwhile.core.text import ERASED
from erstwhile.core.times import from_micros
from erstwhile.store.database import Tx, among, batches, columns_of, is_shown, own, own_narrowly
from erstwhile.store.tables import SessionRow, TurnRow

SESSIONS = SessionRow.__table__
TURNS = TurnRow.__table__


@dataclass
class StoredSession:
    id: int
    name: str
    turn_count: int = 0
    last_passage: int | None = None
    origin: str | None = None
    opening: str | None = None


@dataclass
class StoredTurn:
    id: int = 0
    session_id: int = 0
    position: int = 0
    name: str = ""
    role: str = ""
    speaker: str | None = None
    content: str = ""
    said_at: int = 0
    utc_offset: int = 0
    fingerprint: str = ""
    first_passage: int | None = None
    ordered_at: int = 0
    extra: dict[str, Any] = field(default_factory=dict)
    session_name: str = ""

    @property
    def plausible_time(self) -> int:
        """When it was said, unless that is after it arrived."""
        return min(self.said_at, self.ordered_at)

    @property
    def is_erased(self) -> bool:
        """An erased person's turn keeps its place and fingerprint, and nothing else."""
        return self.role == "system" and self.content == ERASED

    @property
    def local_day(self) -> date:
        return from_micros(self.plausible_time, self.utc_offset).date()

    def public(self, tx: Tx) -> Turn:
        return Turn(
            session_id=self.session_name,
            turn_id=self.name,
            role=self.role,
            speaker=self.speaker,
            content=self.content,
            timestamp=from_micros(self.said_at, self.utc_offset),
            namespace=tx.scope.public_name,
            metadata=self.extra,
            position=self.position,
        )


_SESSIONS = sa.select(*columns_of(StoredSession, SESSIONS)).where(own(SESSIONS), is_shown(SESSIONS))
_SESSION_NAMED = _SESSIONS.where(SESSIONS.c.name == sa.bindparam("name"))
_SAVE_SESSION = sa.update(SESSIONS).where(own(SESSIONS), SESSIONS.c.id == sa.bindparam("session"))
_SHOWN = sa.select(*columns_of(StoredTurn, TURNS), SESSIONS.c.name).join(SESSIONS).where(is_shown(TURNS))
_TURNS = _SHOWN.where(own(SESSIONS))
_IN_SESSION = _TURNS.where(TURNS.c.session_id == sa.bindparam("session"))
_TURN_NAMED = _IN_SESSION.where(TURNS.c.name == sa.bindparam("name"))
_TURN_RANGE = _IN_SESSION.where(
    TURNS.c.position >= sa.bindparam("start"), TURNS.c.position < sa.bindparam("stop")
).order_by(TURNS.c.position)
_TURNS_NAMED = _IN_SESSION.where(among(TURNS.c.name))
_ADDED = (
    sa.select(TURNS.c.id)
    .where(TURNS.c.session_id == sa.bindparam("session"), TURNS.c.position >= sa.bindparam("start"))
    .order_by(TURNS.c.position)
)
_WAS_SAID = sa.or_(TURNS.c.role != "system", TURNS.c.content != ERASED)
_TURNS_BY_ID = _SHOWN.where(own_narrowly(SESSIONS), among(TURNS.c.id))


def find_session(tx: Tx, name: str) -> StoredSession | None:
    row = tx.run(_SESSION_NAMED, name=name).first()
    return StoredSession(*row) if row else None


def existing_session(tx: Tx, name: str) -> StoredSession:
    if session := find_session(tx, check_name("session id", name)):
        return session
    raise NotFoundError(f"There is no session {name!r} in {tx.scope}.")


def all_sessions(tx: Tx) -> list[StoredSession]:
    return [StoredSession(*row) for row in tx.run(_SESSIONS.order_by(SESSIONS.c.id))]


def related_sessions(tx: Tx, origin: str | None, openings: Sequence[str]) -> list[StoredSession]:
    """Sessions that came from the same place, then those that open with the same turns; newest first."""
    conditions = [SESSIONS.c.origin == origin] if origin else []
    conditions.append(SESSIONS.c.opening.in_(openings))
    newest = _SESSIONS.order_by(SESSIONS.c.id.desc()).limit(50)
    return [StoredSession(*row) for condition in conditions for row in tx.run(newest.where(condition))]


def add_session(tx: Tx, name: str) -> StoredSession:
    return StoredSession(tx.add(SESSIONS, name=name, turn_count=0), name)


def add_whole_session(tx: Tx, session: StoredSession) -> None:
    """Stores the session and gives it its id."""
    session.id = tx.add(SESSIONS, **{key: value for key, value in vars(session).items() if key != "id"})


def save_session(tx: Tx, session: StoredSession) -> None:
    changes = {key: value for key, value in vars(session).items() if key not in ("id", "name")}
    tx.run(_SAVE_SESSION, session=session.id, **changes)


def add_turn(tx: Tx, turn: StoredTurn) -> None:
    """Stores the turn and gives it its id."""
    turn.id = tx.add(TURNS, **_row(turn))


def add_turns(tx: Tx, session_id: int, added: Sequence[StoredTurn]) -> None:
    """Stores the last turns of a session, and gives them their ids."""
    for turn in added:
        turn.session_id = session_id
    if len(added) == 1:
        add_turn(tx, added[0])
        return
    tx.add_all(TURNS, [_row(turn) for turn in added])
    ids = tx.run(_ADDED, session=session_id, start=added[0].position).scalars()
    for turn, turn_id in zip(added, ids, strict=True):
        turn.id = turn_id


def _row(turn: StoredTurn) -> dict[str, Any]:
    return {key: value for key, value in vars(turn).items() if key not in ("id", "session_name")}


def update_turn(tx: Tx, turn_id: int, **changes: Any) -> None:
    tx.run(sa.update(TURNS).where(own(TURNS), TURNS.c.id == turn_id), **changes)


def find_turn(tx: Tx, session_id: int, name: str) -> StoredTurn | None:
    row = tx.run(_TURN_NAMED, session=session_id, name=name).first()
    return StoredTurn(*row) if row else None


def named(tx: Tx, session_id: int, names: Iterable[str]) -> dict[str, StoredTurn]:
    rows = (row for batch in batches(names) for row in tx.run(_TURNS_NAMED, session=session_id, ids=batch))
    return {turn.name: turn for turn in (StoredTurn(*row) for row in rows)}


def turn_range(tx: Tx, session_id: int, start: int = 0, stop: int = 2**31 - 1) -> list[StoredTurn]:
    return [StoredTurn(*row) for row in tx.run(_TURN_RANGE, session=session_id, start=start, stop=stop)]


def turns_by_id(tx: Tx, ids: Iterable[int]) -> dict[int, StoredTurn]:
    return {row[0]: StoredTurn(*row) for batch in batches(ids) for row in tx.run(_TURNS_BY_ID, ids=batch)}


def all_turns(tx: Tx) -> Iterator[StoredTurn]:
    for session in all_sessions(tx):
        yield from turn_range(tx, session.id)


def with_metadata(tx: Tx) -> list[StoredTurn]:
    return [StoredTurn(*row) for row in tx.run(_TURNS.where(sa.cast(TURNS.c.extra, sa.Text) != "{}"))]


def recent_turns(tx: Tx, limit: int) -> list[StoredTurn]:
    statement = _TURNS.where(own(TURNS)).order_by(TURNS.c.id.desc()).limit(limit)
    return [StoredTurn(*row) for row in tx.run(statement)]


def fingerprints(tx: Tx, session_id: int) -> dict[str, str]:
    """Each turn's fingerprint by its name, in the session's order."""
    statement = sa.select(TURNS.c.name, TURNS.c.fingerprint).where(
        TURNS.c.namespace_id + 0 == tx.namespace.id, TURNS.c.session_id == session_id, is_shown(TURNS)
    )
    return {row[0]: row[1] for row in tx.run(statement.order_by(TURNS.c.position))}


def last_session(tx: Tx) -> Session | None:
    last = sa.select(TURNS.c.session_id).where(own(TURNS), is_shown(TURNS), _WAS_SAID)
    session_id = tx.run(last.order_by(TURNS.c.said_at.desc()).limit(1)).scalar()
    return list_sessions(tx, 1, 0, SESSIONS.c.id == session_id)[0] if session_id else None


def list_sessions(tx: Tx, limit: int | None, offset: int, *also: sa.ColumnElement[bool]) -> list[Session]:
    started = sa.func.min(TURNS.c.said_at)
    statement = (
        sa.select(SESSIONS.c.name, sa.func.count(), started, sa.func.max(TURNS.c.said_at))
        .join(TURNS)
        .where(own(SESSIONS), is_shown(TURNS), _WAS_SAID, *also)
        .group_by(SESSIONS.c.id)
        .order_by(started, SESSIONS.c.id)
    )
    return [
        Session(
            session_id=name,
            namespace=tx.scope.public_name,
            turns=count,
            started_at=from_micros(first),
            last_turn_at=from_micros(last),
        )
        for name, count, first, last in tx.run(statement.limit(limit).offset(offset))
    ]


def speakers(tx: Tx) -> list[str]:
    statement = sa.select(TURNS.c.speaker).where(own(TURNS), TURNS.c.speaker.is_not(None)).distinct()
    return list(tx.run(statement).scalars())


def has_spoken(tx: Tx, speaker: str) -> bool:
    statement = sa.select(TURNS.c.id).where(own(TURNS), TURNS.c.speaker == speaker).limit(1)
    return tx.run(statement).first() is not None


def dated_in_the_future(tx: Tx) -> list[int]:
    return list(
        tx.run(
            sa.select(TURNS.c.id).where(own(TURNS), is_shown(TURNS), TURNS.c.said_at > TURNS.c.ordered_at)
        ).scalars()
    )
