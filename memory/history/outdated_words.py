"""Makes history of the words that state an ended fact, and keeps the rest of their turn current.

The passage that holds them becomes history, and a remainder without them is indexed in its place.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from erstwhile.core.times import FOREVER, now
from erstwhile.history import outdated_spans
from erstwhile.history.repeats import ECHO_DISTANCE, LEAST_REPEATED, OldValue
from erstwhile.index.indexing import index_remainder, turn_lifetime
from erstwhile.language.chunks import split_text
from erstwhile.language.terms import terms
from erstwhile.store import outdated_terms, pages, passages, postings, turns
from erstwhile.store.database import Tx
from erstwhile.store.pages import OUTDATING, SET_ASIDE, Version
from erstwhile.store.passages import STATUSES, UNLISTED, Flag, Lifetime
from erstwhile.store.turns import StoredTurn

Outdated = tuple[range, Version]
_MOST_A_TERM = 1000  # A commoner term counts only in its newest passages.
_MOST_REPEATS = 500  # The assistant's newest passages with an old value, among which repeats are sought.
_RETRACTED = STATUSES.index("retracted")


def follow_versions(tx: Tx, versions: Sequence[Version]) -> None:
    """Brings up to date the turns that state or repeat these versions."""
    facts = [version for version in versions if version.type == "fact"]
    affected = {cite.turn_id for cite in pages.cites_of(tx, [fact.id for fact in facts]) if cite.turn_id}
    values = _old_values(tx, [fact for fact in facts if _has_an_end(fact)])
    for fact in facts:
        old = values[fact.id].old if fact.id in values else set()
        before = outdated_terms.replace(tx, fact.id, old)
        for sought in filter(None, [old] if old == before else [old, before]):
            affected |= _assistant_turns_with(tx, sought) | _possible_echoes(tx, fact)
    refresh_turns(tx, affected)


def refresh_turns(tx: Tx, turn_ids: Iterable[int]) -> None:
    values: dict[int, OldValue] = {}
    for turn in turns.turns_by_id(tx, set(turn_ids)).values():
        if turn.first_passage is not None:
            _rewrite_passages(tx, turn, _outdated_in(tx, turn, values))


def refresh_repeats(tx: Tx, new_turns: Sequence[StoredTurn]) -> None:
    """For turns that may have come after a fact ended."""
    spoken = [(turn, set(terms(turn.content))) for turn in new_turns if turn.role == "assistant"]
    old = outdated_terms.among_these(tx, set().union(*(said for _, said in spoken)))
    refresh_turns(tx, [turn.id for turn, said in spoken if said & old])


def refresh_everything(tx: Tx) -> None:
    ended = [version for version in pages.all_versions(tx) if _has_an_end(version)]
    refresh_turns(tx, passages.with_outdated_words(tx))
    follow_versions(tx, ended)


def _has_an_end(version: Version) -> bool:
    return version.ending in OUTDATING or (version.ending is None and version.expires_at is not None)


def _old_values(tx: Tx, versions: Collection[Version]) -> dict[int, OldValue]:
    unended = pages.unended_by_page(tx, {version.page_id for version in versions})
    successors = pages.versions_by_id(tx, {each.successor_id for each in versions if each.successor_id})
    values = {}
    for version in versions:
        later = successors.get(version.successor_id or 0), unended.get(version.page_id)
        values[version.id] = OldValue.of(version, [each for each in later if each and each.id != version.id])
    return values


def _assistant_turns_with(tx: Tx, sought: set[str]) -> set[int]:
    """Those that may have enough of the terms to be a repeat."""
    holding = [postings.newest_with(tx, term, _MOST_A_TERM) for term in sought]
    held = Counter(seq for seqs in holding for seq in seqs)
    unread_before = [min(seqs) for seqs in holding if len(seqs) == _MOST_A_TERM]
    enough = [
        seq
        for seq, count in held.items()
        if count + sum(seq < oldest for oldest in unread_before) >= LEAST_REPEATED * len(sought)
    ]
    return passages.assistant_turns_among(
        tx, sorted(enough, key=lambda seq: (-held[seq], -seq))[:_MOST_REPEATS]
    )


def _possible_echoes(tx: Tx, fact: Version) -> set[int]:
    sources = turns.turns_by_id(tx, {cite.turn_id for cite in pages.cites_of(tx, [fact.id]) if cite.turn_id})
    return {
        turn.id
        for source in sources.values()
        for turn in turns.turn_range(
            tx, source.session_id, source.position + 1, source.position + 1 + ECHO_DISTANCE
        )
        if turn.role == "assistant"
    }


def _may_be_repeated_in(tx: Tx, turn: StoredTurn) -> tuple[set[int], set[int]]:
    """The ended versions that share a term with the turn and were said just before, and all that share enough."""
    if not (shares := outdated_terms.shares_of_versions(tx, set(terms(turn.content)))):
        return set(), set()
    before = turns.turn_range(tx, turn.session_id, turn.position - ECHO_DISTANCE, turn.position)
    near = shares.keys() & {cite.version_id for cite in pages.cites_in(tx, [each.id for each in before])}
    return near, {version_id for version_id, share in shares.items() if share >= LEAST_REPEATED}


def _outdated_in(tx: Tx, turn: StoredTurn, values: dict[int, OldValue]) -> list[Outdated]:
    cites = pages.cites_in(tx, [turn.id])
    versions = pages.versions_by_id(tx, {cite.version_id for cite in cites})
    quoted = [(cite.span_in(turn.content), versions[cite.version_id]) for cite in cites]
    live = [(span, v.content) for span, v in quoted if not _has_an_end(v) and v.ending not in SET_ASIDE]
    found = [
        (clause, version)
        for span, version in quoted
        if _has_an_end(version)
        for clause in outdated_spans.stating(turn.content, span, version.content, live)
    ]
    if turn.role != "assistant":
        return found
    near, alike = _may_be_repeated_in(tx, turn)
    values |= _old_values(tx, pages.versions_by_id(tx, (near | alike) - values.keys()).values())
    repeats = _repeats_in(turn, [values[id_] for id_ in sorted(near | alike) if id_ in values], near)
    return found + [
        each for each in repeats if not any(outdated_spans.overlap(each[0], span) for span, _ in live)
    ]


def _repeats_in(turn: StoredTurn, values: Sequence[OldValue], near: set[int]) -> Iterator[Outdated]:
    for span in outdated_spans.sentences(turn.content) if values else ():
        sentence = turn.content[span.start : span.stop]
        said = set(terms(sentence))
        for value in values:
            if value.is_repeated_in(sentence, said, is_near=value.version.id in near):
                clauses = outdated_spans.stating(turn.content, span, " ".join(value.old | value.subject), [])
                yield from ((clause, value.version) for clause in clauses)


def _rewrite_passages(tx: Tx, turn: StoredTurn, outdated: Sequence[Outdated]) -> None:
    stored = passages.of_turn(tx, turn.id)
    originals = [pair for pair in stored if not pair[0].flags & Flag.REMAINDER]
    remainders = {(pair[0].line, pair[0].text): pair for pair in stored if pair[0].flags & Flag.REMAINDER}
    if not outdated and all(lifetime == turn_lifetime(turn) for _, lifetime in stored):
        return
    pieces = zip(split_text(turn.content), originals, strict=False)
    for number, ((start, text), (passage, lifetime)) in enumerate(pieces):
        (_, wanted), *stages = _stages(turn, range(start, start + len(text)), outdated)
        if wanted != lifetime:
            passages.set_lifetime(tx, passage.seq, wanted)
        for left, wanted in stages:
            if (held := remainders.pop((number, left), None)) is None:
                index_remainder(tx, turn, number, left, wanted)
            elif held[1] != wanted:
                passages.set_lifetime(tx, held[0].seq, wanted)
    for passage, lifetime in remainders.values():
        if lifetime.status != UNLISTED:
            passages.set_lifetime(tx, passage.seq, lifetime._replace(status=UNLISTED))


def _stages(turn: StoredTurn, piece: range, outdated: Sequence[Outdated]) -> list[tuple[str, Lifetime]]:
    """A passage's text as it was said, then as each ending leaves it, each with the time for which it stands."""

    def order(each: Outdated) -> tuple[bool, int]:
        end = passages.lifetime_of(each[1])
        return end.status != _RETRACTED, end.valid_to

    stages: list[tuple[str, Lifetime]] = []
    text, lifetime = turn.content[piece.start : piece.stop], turn_lifetime(turn)
    gone: list[range] = []
    for _, group in groupby(
        sorted((e for e in outdated if outdated_spans.overlap(e[0], piece)), key=order), order
    ):
        spans, versions = zip(*group, strict=True)
        gone += spans
        if (left := outdated_spans.without(turn.content, piece, gone)) == text:
            continue
        end = passages.lifetime_of(versions[0])
        valid_to = max(end.valid_to, lifetime.valid_from)
        ends = {
            "status": end.status,
            "valid_to": valid_to,
            "ended_at": end.ended_at,
            "expires_at": end.expires_at,
        }
        stages.append((text, lifetime._replace(**ends)))
        if not outdated_spans.has_substance(left):
            return stages
        if end.status != _RETRACTED:  # What was never true leaves no time in which the whole stood.
            lifetime = lifetime._replace(valid_from=min(valid_to, now() if end.status else FOREVER))
        text = left
    return [*stages, (text, lifetime)]
