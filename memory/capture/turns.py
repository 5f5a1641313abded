"""Finds a conversation's session, and the turns that it lacks."""

from dataclasses import replace

from erstwhile.capture import alignment
from erstwhile.core.priority import give_way
from erstwhile.core.text import digest
from erstwhile.index.indexing import index_turn, is_spoken
from erstwhile.store import turns
from erstwhile.store.database import Tx
from erstwhile.store.passages import Writer
from erstwhile.store.turns import StoredSession, StoredTurn
from erstwhile.transcripts.model import Conversation, Message


def find_new(tx: Tx, conversation: Conversation) -> tuple[StoredSession, list[Message]]:
    """The conversation's session, with id 0 if it isn't stored yet, and the messages that it lacks."""
    prints = [fingerprint_of(message) for message in conversation.messages]
    session = _session_for(tx, conversation, prints)
    ids = [message.id for message in conversation.messages]
    has_ids = all(ids) and len(set(ids)) == len(ids)
    if has_ids and 30 * len(ids) < session.turn_count:  # The tail of a long log.
        stored = _fingerprints_among(tx, session, conversation.messages, prints)
    else:
        stored = turns.fingerprints(tx, session.id) if session.id else {}
    if has_ids:
        named = (
            _named_apart(message, p, stored) for message, p in zip(conversation.messages, prints, strict=True)
        )
        return session, [
            message for message in named if stored.keys().isdisjoint((message.id, message.earlier_id))
        ]
    known = alignment.known_turns(list(stored.values()), prints)
    taken, new = set(stored), []
    for place, message in enumerate(conversation.messages):
        if place not in known:
            new.append(replace(message, id=None) if message.id in taken else message)
            taken.add(message.id or "")
    return session, new


def store_turn(tx: Tx, writer: Writer, session: StoredSession, turn: StoredTurn) -> None:
    """Puts the turn at the end of the session. The caller saves the session."""
    turn.session_id, turn.session_name, turn.position = session.id, session.name, session.turn_count
    turn.first_passage = tx.namespace.passage_count if is_spoken(turn) else None
    turns.add_turn(tx, turn)
    index_turn(writer, session, turn)
    session.turn_count += 1


def fingerprint_of(message: Message) -> str:
    give_way()
    return alignment.fingerprint(message.role, message.speaker, message.content, message.timestamp)


def _named_apart(message: Message, fingerprint: str, stored: dict[str, str]) -> Message:
    """An id that comes back with other words was edited, or is another file's. Both texts are kept."""
    words = fingerprint.partition(":")[0]
    is_same = stored.get(message.id or "", words).startswith(words)
    return message if is_same else replace(message, id=f"{message.id}-{words[:6]}")


def _fingerprints_among(
    tx: Tx, session: StoredSession, messages: list[Message], prints: list[str]
) -> dict[str, str]:
    """Those of the stored turns that have a name by which one of the messages may go."""
    names = {
        name
        for message, print_ in zip(messages, prints, strict=True)
        for name in (message.id, message.earlier_id, f"{message.id}-{print_[:6]}")
        if name
    }
    return {name: turn.fingerprint for name in names if (turn := turns.find_turn(tx, session.id, name))}


def _goes_on_from_last_turn(
    tx: Tx, session: StoredSession, conversation: Conversation, stored: list[str], prints: list[str]
) -> bool:
    """Nothing marks the end of a text log's last turn, so it may have grown since."""
    known = alignment.known_turns(stored, prints)
    first_new = next((place for place in range(len(prints)) if place not in known), len(prints))
    [last] = turns.turn_range(tx, session.id, session.turn_count - 1)
    at_the_seam = conversation.messages[max(0, first_new - 1) : first_new + 1]
    opens_alike = first_new > 0 or len(stored) == 1
    return opens_alike and any(message.content.startswith(last.content) for message in at_the_seam)


def _session_for(tx: Tx, conversation: Conversation, prints: list[str]) -> StoredSession:
    if conversation.session_id:
        return turns.find_session(tx, conversation.session_id) or StoredSession(0, conversation.session_id)
    openings = [alignment.opening(prints[:1]), alignment.opening(prints)]
    for session in turns.related_sessions(tx, conversation.origin, openings):
        stored = list(turns.fingerprints(tx, session.id).values())
        same_origin = bool(conversation.origin) and session.origin == conversation.origin
        if alignment.continues(stored, prints, same_origin=same_origin) or (
            same_origin and _goes_on_from_last_turn(tx, session, conversation, stored, prints)
        ):
            session.opening = openings[1] if len(stored) < 2 else session.opening
            return session
    name = f"{conversation.label}-{digest(*prints)[:10]}"
    return turns.find_session(tx, name) or StoredSession(
        0, name, origin=conversation.origin, opening=openings[1]
    )
