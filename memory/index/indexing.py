"""Decides what is indexed for a turn, a fact and a note, and stores those passages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from erstwhile.language.chunks import split_text
from erstwhile.language.markdown import Note, parse_note, plain_text
from erstwhile.language.terms import terms
from erstwhile.language.tone import tone_of
from erstwhile.store import pages, passages, turns
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Cite
from erstwhile.store.pages import Version
from erstwhile.store.passages import Flag, Lifetime, NewPassage, NewRows, Owner, Type, Writer, lifetime_of
from erstwhile.store.turns import StoredSession, StoredTurn

_FLAG_OF_KIND: dict[str | None, int] = {
    "decision": Flag.DECIDES,
    "preference": Flag.PREFERS,
    "action_item": Flag.TASK,
}


def is_spoken(turn: StoredTurn) -> bool:
    """System and tool text is stored if a caller adds it, but is never searched or quoted."""
    return turn.role in ("user", "assistant") and bool(turn.content.strip())


def index_turn(writer: NewRows, session: StoredSession, turn: StoredTurn) -> None:
    if not is_spoken(turn):
        return
    owner = Owner(
        Type.TURN,
        turn.id,
        turn_lifetime(turn),
        link=session.last_passage,
        session_id=session.id,
        speaker=turn.speaker,
    )
    role = Flag.ASSISTANT if turn.role == "assistant" else 0
    new_passages = (
        _spoken(text, turn.speaker, role | _tone_flags(text)) for _, text in split_text(turn.content)
    )
    session.last_passage = writer.add(owner, new_passages)


def turn_lifetime(turn: StoredTurn) -> Lifetime:
    return Lifetime(turn.plausible_time, turn.plausible_time, turn.plausible_time)


def index_remainder(tx: Tx, turn: StoredTurn, number: int, text: str, lifetime: Lifetime) -> None:
    """`number` says which of the turn's passages the text is left of."""
    owner = Owner(Type.TURN, turn.id, lifetime, turn.first_passage, turn.session_id, turn.speaker)
    flags = Flag.REMAINDER | _tone_flags(text) | (Flag.ASSISTANT if turn.role == "assistant" else 0)
    with Writer(tx) as writer:
        writer.add(owner, [replace(_spoken(text, turn.speaker, flags), line=number)])


def index_version(writer: Writer, version: Version, cites: Sequence[Cite], note: Note | None = None) -> None:
    """`note` saves parsing a note again."""
    main = pages.main_cite(cites)
    source = turns.turns_by_id(writer.tx, [main.turn_id])[main.turn_id] if main and main.turn_id else None
    owner = Owner(
        type=Type.FACT if version.type == "fact" else Type.NOTE,
        id=version.id,
        lifetime=lifetime_of(version),
        link=source.first_passage if source else None,
        session_id=source.session_id if source else 0,
        speaker=source.speaker if source else None,
    )
    if version.type == "fact":
        writer.add(owner, _fact_passages(version, owner.speaker, cites))
    else:
        writer.add(
            owner, _note_passages(version, note or parse_note(version.content, version.details["chunk_by"]))
        )


def as_spoken(text: str, speaker: str | None) -> str:
    """What is embedded for something said: "I" means nothing without the speaker."""
    return f"{speaker}: {text}" if speaker and speaker not in text else text


def _spoken(text: str, speaker: str | None, flags: int, also: str = "") -> NewPassage:
    found = terms(text)
    counts = dict.fromkeys(terms(f"{also} {speaker or ''}"), 1) | Counter(found)
    return NewPassage(text, counts, len(found), as_spoken(text, speaker), flags=flags)


def _tone_flags(text: str, fact: Version | None = None) -> int:
    tone = tone_of(text)
    holds = {
        Flag.QUESTION: text.rstrip().endswith(("?", "？")),
        Flag.TELLS_NOTHING: tone.tells_nothing and not fact,
        Flag.PERSONAL: tone.is_personal,
        Flag.RECOUNTS: tone.recounts,
        Flag.QUANTITY: tone.has_quantity,
        Flag.TIME: tone.has_time or bool(fact and fact.is_event),
        Flag.DECIDES: tone.decides,
        Flag.CHANGES: tone.changes,
        Flag.PREFERS: tone.prefers,
        Flag.MONEY: tone.has_money,
        Flag.INTRODUCES: tone.introduces,
        Flag.OF_ANOTHER: tone.is_of_another,
    }
    of_kind = _FLAG_OF_KIND.get(fact.kind, 0) if fact else 0
    return sum(flag for flag, is_set in holds.items() if is_set) | of_kind


def add_tones(tx: Tx) -> None:
    """For passages that were stored without them."""
    facts = {version.id: version for version in pages.all_versions(tx) if version.type == "fact"}
    for passage in [each for each in passages.all_passages(tx) if each.type != Type.NOTE]:
        fact = facts.get(passage.owner_id) if passage.type == Type.FACT else None
        if (flags := passage.flags | _tone_flags(passage.text, fact)) != passage.flags:
            passages.set_flags(tx, passage.seq, flags)


def _fact_passages(fact: Version, speaker: str | None, cites: Sequence[Cite]) -> Iterator[NewPassage]:
    # A page's name finds its later versions too: "pricing" finds "Change of plan: $55 a seat".
    name = (
        fact.slug.rpartition("/")[2].rstrip("-0123456789")
        if not fact.details.get("lifted") or fact.number > 1
        else ""
    )
    kind = fact.kind if fact.kind != "fact" else ""
    also = f"{name} {kind} {'decided' if kind == 'decision' else ''} {fact.rationale or ''}"
    also += f" {fact.details.get('context', '')}"
    also += "".join(f" {cite.quote}" for cite in cites[:3] if cite.turn_id)
    return (_spoken(text, speaker, _tone_flags(text, fact), also) for _, text in split_text(fact.content))


def _note_passages(version: Version, note: Note) -> Iterator[NewPassage]:
    names = list(dict.fromkeys([version.title, version.slug.rpartition("/")[2], *note.aliases]))
    about = " ".join([version.slug.rpartition("/")[0], *note.tags, note.description or ""])
    found = terms(" ".join([*names, about]))
    overview = f"{'. '.join(names)}. {note.description or plain_text(version.details['summary'])}"
    yield NewPassage("\n".join(names), Counter(found), len(found), overview, flags=Flag.NAMES)
    for chunk in note.chunks:
        heading = " > ".join(chunk.headings)
        found = terms(chunk.text) + terms(heading)
        seen = f"{' > '.join([version.title, *chunk.headings])}: {plain_text(chunk.text)}"
        yield NewPassage(chunk.text, Counter(found), len(found), seen, heading, chunk.line)
