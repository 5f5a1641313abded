"""Stores turns, indexes their words and queues them, as one change to a namespace.

Rows are prepared first and written after, so that a large change holds the database's lock only to write.
"""

from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from functools import partial

from erstwhile.capture.turns import find_new, fingerprint_of
from erstwhile.core import priority
from erstwhile.core.errors import StorageError
from erstwhile.core.models.conversations import Turn
from erstwhile.core.scope import Scope
from erstwhile.core.settings import Settings
from erstwhile.core.text import digest
from erstwhile.core.times import FOREVER, now, offset_minutes, to_micros
from erstwhile.history.ordering import place_in_time
from erstwhile.index.indexing import index_turn, is_spoken
from erstwhile.store import blocks, jobs, turns, uploads
from erstwhile.store.database import Database, Tx, batches
from erstwhile.store.interrupts import interruptible
from erstwhile.store.passages import NewRows
from erstwhile.store.turns import StoredSession, StoredTurn
from erstwhile.transcripts.model import Conversation, Message

_SIZE_OF_A_ROW = 200
_MOST_AT_ONCE = 10_000
_ROWS_A_PIECE = 50
_PREPARED_AT_ONCE = 200
_MOST_POSTINGS_HELD = 500_000  # The more are sorted together, the fewer pages of the index are written twice.


def size_of(messages: Iterable[Message]) -> int:
    return sum(len(message.content) + _SIZE_OF_A_ROW for message in messages)


@interruptible
def recording(database: Database, scope: Scope, size: int) -> Generator["Recorder", None, None]:
    is_large = size > _MOST_AT_ONCE
    with database.computing(scope) as computed, uploads.changing(database, scope, is_large=is_large) as steps:
        recorder = Recorder(steps)
        yield recorder
        recorder.finish()
        computed.set()  # The commit only waits for the disk.
    if is_large:
        with priority.patient(), suppress(StorageError):  # The turns are in, and search works without it.
            blocks.pack(database, scope)


class Recorder:
    def __init__(self, steps: uploads.Steps) -> None:
        self._steps, self._rows = steps, NewRows(steps.namespace)
        self._sessions: dict[str, StoredSession] = {}
        self._as_stored: dict[str, int] = {}  # Each session's count of turns, as its row has it.
        self._unwritten: dict[str, list[StoredTurn]] = {}
        self._queued: list[tuple[StoredTurn, int, float, float]] = []

    def add_messages(self, name: str, messages: Sequence[Message], settings: Settings) -> list[Turn]:
        """Takes them all as new, except those whose id the session has."""
        with self._steps.reading() as tx:
            session = self._own(turns.find_session(tx, name) or StoredSession(0, name))
            known = turns.named(tx, session.id, [message.id for message in messages if message.id])
        stored, ordered_at = [], self._last_said(session)
        for batch in batches(messages, _PREPARED_AT_ONCE):
            with self._steps.reading() as tx:
                for message in batch:
                    if not (turn := known.get(message.id or "")):
                        turn = self._append(tx, session, message, _time_of(message, now()), ordered_at)
                        known[turn.name], ordered_at = turn, turn.ordered_at
                        if is_spoken(turn):
                            self._queue(turn, settings.debounce_seconds, settings.max_wait_seconds)
                    stored.append(turn.public(tx))
        return stored

    def add_conversation(self, conversation: Conversation) -> tuple[str, int]:
        """Returns the session's name and how many turns were new."""
        if not conversation.session_id or conversation.session_id in self._unwritten:
            self._write_turns()  # It may go on from one of those.
        with self._steps.reading() as tx:
            session, messages = find_new(tx, conversation)
        if not messages:
            return session.name, 0
        session, given = self._own(session), conversation.messages
        # Turns that a log gains at its start or in its middle are stored last, but weren't said last.
        follows = messages[-1].content == given[-1].content and len(messages) < len(given)
        ordered_at = self._last_said(session) if follows else -FOREVER
        # A message without a time takes its neighbour's, or an old log would seem to be from today.
        dated, captured_at = next((message for message in messages if message.said_at), messages[0]), now()
        for batch in batches(enumerate(messages), _PREPARED_AT_ONCE):
            with self._steps.reading() as tx:
                for place, message in batch:
                    dated = message if message.said_at else dated
                    turn = self._append(
                        tx, session, message, _time_of(dated, captured_at + place), ordered_at
                    )
                    ordered_at = turn.ordered_at
                    self._queue(turn)
            if self._rows.posting_count > _MOST_POSTINGS_HELD:
                self._write()
        return session.name, len(messages)

    def finish(self) -> None:
        self._write()
        with self._steps.finishing() as tx:
            for name, session in self._sessions.items():
                if session.id and session.turn_count != self._as_stored[name]:
                    turns.save_session(tx, session)
            jobs.enqueue_all(tx, self._queued)

    def _own(self, found: StoredSession) -> StoredSession:
        """A session's row is brought up to date only at the end."""
        self._as_stored.setdefault(found.name, found.turn_count)
        return self._sessions.setdefault(found.name, found)

    def _last_said(self, session: StoredSession) -> int:
        if unwritten := self._unwritten.get(session.name):
            return unwritten[-1].ordered_at
        with self._steps.reading() as tx:
            last = turns.turn_range(tx, session.id, session.turn_count - 1) if session.turn_count else []
        return last[0].ordered_at if last else -FOREVER

    def _append(
        self, tx: Tx, session: StoredSession, message: Message, when: tuple[int, int], not_before: int
    ) -> StoredTurn:
        fingerprint, (said_at, utc_offset) = fingerprint_of(message), when
        turn = StoredTurn(
            position=session.turn_count,
            name=message.id or f"{session.turn_count + 1}-{digest(session.name, fingerprint)[:6]}",
            role=message.role,
            speaker=message.speaker,
            content=message.content,
            said_at=said_at,
            utc_offset=utc_offset,
            fingerprint=fingerprint,
            ordered_at=max(not_before, place_in_time(tx, said_at)),
            extra=message.metadata,
            session_name=session.name,
        )
        turn.first_passage = tx.namespace.passage_count if is_spoken(turn) else None
        index_turn(self._rows, session, turn)
        session.turn_count += 1
        self._unwritten.setdefault(session.name, []).append(turn)
        return turn

    def _queue(self, turn: StoredTurn, debounce: float = 0, max_wait: float = 0) -> None:
        first, stop, *_ = self._queued[-1] if self._queued else (turn, -1)
        is_next = first.session_name == turn.session_name and stop == turn.position
        if is_next:
            self._queued.pop()
        self._queued.append((first if is_next else turn, turn.position + 1, debounce, max_wait))

    def _write(self) -> None:
        self._write_turns()
        self._steps.write(self._rows.pieces())

    def _write_turns(self) -> None:
        unwritten, self._unwritten = self._unwritten, {}
        self._steps.write(
            partial(self._add_turns, self._sessions[name], batch)
            for name, waiting in unwritten.items()
            for batch in batches(waiting, _ROWS_A_PIECE)
        )

    def _add_turns(self, session: StoredSession, added: list[StoredTurn], tx: Tx) -> None:
        if not session.id:
            turns.add_whole_session(tx, session)
            self._as_stored[session.name] = session.turn_count
        turns.add_turns(tx, session.id, added)
        for turn in added:
            if turn.first_passage is not None:
                self._rows.set_owner(turn.first_passage, turn.id, session.id)


def _time_of(message: Message, otherwise: int) -> tuple[int, int]:
    """With its offset from UTC."""
    return (
        (to_micros(message.said_at), offset_minutes(message.said_at)) if message.said_at else (otherwise, 0)
    )
