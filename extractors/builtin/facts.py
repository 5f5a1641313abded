"""Makes a fact of each statement, with whatever its words plainly give: who, when, and by when."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from erstwhile.core.kinds import Kind
from erstwhile.extractors.builtin import cues, lexicon
from erstwhile.extractors.builtin.clauses import spoken_clause
from erstwhile.extractors.builtin.proposals import accepted_proposal
from erstwhile.extractors.builtin.prose import sentences
from erstwhile.extractors.builtin.statements import statements_in
from erstwhile.extractors.builtin.timing import timed, with_dates
from erstwhile.extractors.builtin.values import content_of, values_in
from erstwhile.extractors.protocol import Evidence, ProposedFact, Window, WindowTurn
from erstwhile.language.terms import stem, terms, topic_words, words

_UNNAMED = "User"
_LOOK_BACK = 3
_CONTEXT_WORDS = 8
_CONTEXT_CHARS = 400
_NAME = r"[A-ZÀ-Þ][a-zß-ÿ][\w-]*(?: [A-ZÀ-Þ][\w-]+)?"
_INTRODUCED = re.compile(
    rf"\b(?i:my|our) (?:\w+ )?(?P<role>\w+)(?:,| is| is called)? (?:(?:Dr|Mrs?|Ms)\.? )?(?P<name>{_NAME})"
)
_DESCRIBED = re.compile(
    rf"^(?P<name>{_NAME}) is (?:now )?(?:my|our|the|\w+['’]s) (?:[a-z]+ )??(?P<role>\w+)(?:\W*$| of| at)"
)


def lift_facts(window: Window) -> list[ProposedFact]:
    turns = [*window.earlier, *window.turns]
    has_assistant = {turn.session for turn in turns if turn.role == "assistant"}
    speakers = {turn.speaker for turn in turns if turn.role == "user"}
    facts: list[ProposedFact] = []
    for place, turn in enumerate(turns):
        if place >= len(window.earlier) and turn.role == "user":
            before = [
                other for other in turns[max(0, place - _LOOK_BACK) : place] if other.session == turn.session
            ]
            facts += _facts_of(turn, before, turn.session in has_assistant or len(speakers) == 1)
    return facts


def _facts_of(turn: WindowTurn, before: Sequence[WindowTurn], to_assistant: bool) -> Iterator[ProposedFact]:
    today = turn.said_at.date()
    said_before = "\n".join(other.content[-_CONTEXT_CHARS:] for other in before if other.role == "user")
    if evidence := accepted_proposal(turn, before):
        text = cues.AGREED + " ".join(evidence[0].quote.split())
        context = _context(text, said_before, "") if cues.CHANGES_IT.search(text) else ""
        yield replace(_fact(text, "decision", evidence, today), basis="accepted", context=context)
    for lifted in statements_in(turn.content, today, to_assistant=to_assistant):
        quote = turn.content[lifted.start : lifted.stop]
        text = " ".join(quote.split())
        if evidence and quote in evidence[1].quote:
            continue
        fact = timed(_fact(text, lifted.kind, [Evidence(turn.number, quote)], today), text, today)
        speaker = turn.speaker or _UNNAMED
        people = [*([speaker] if cues.SINGULAR.search(text) else []), *_people_named(text)]
        owner = _owner(text, speaker) if lifted.kind == "action_item" else None
        earlier = turn.content[max(0, lifted.start - _CONTEXT_CHARS) : lifted.start]
        later = turn.content[lifted.stop : lifted.stop + _CONTEXT_CHARS]
        context = ""
        if _needs_context(text, today):
            context = _context(text, earlier, later) or _context(text, said_before, "")
        yield replace(
            fact,
            about=[f"people/{name}" for name in dict.fromkeys([*people, *filter(None, [owner])])],
            owner=owner,
            about_speaker=bool(cues.FIRST_PERSON.search(text)) or not text.isascii(),
            context=context,
        )


def _fact(text: str, kind: Kind, evidence: Sequence[Evidence], today: date) -> ProposedFact:
    reason = cues.REASON.search(text) if kind == "decision" else None
    revises = cues.CORRECTS.search(text) or cues.REVISES.search(text)
    return ProposedFact(
        text=with_dates(text, today),
        kind=kind,
        topic=topic_words(cues.DECISION.sub("", text)),
        evidence=evidence,
        rationale=reason[1].rstrip(".") if reason else None,
        basis="stated",
        vital=bool(cues.VITAL.search(text)) and not cues.NEGATES.search(text),
        lifted=True,
        refers_back=bool(revises) and len(terms(text)) <= 8,
    )


def _people_named(text: str) -> list[str]:
    """Only those whom the words show to be people: "my sister Ana", "Dana is the COO"."""
    found = [*_INTRODUCED.finditer(text), *_DESCRIBED.finditer(text)]
    return [match["name"] for match in found if stem(match["role"].lower()) in lexicon.PEOPLE]


def _owner(text: str, speaker: str) -> str | None:
    clause = spoken_clause(text)
    if not clause or clause.subject == ("i",):
        return speaker
    named = re.match(rf"(?:(?:Dr|Mrs?|Ms)\.? )?({_NAME}) (?:will|must)\b", text[clause.start :])
    return named[1] if named and not clause.is_own else None


def _needs_context(text: str, today: date) -> bool:
    """ "The deadline" could be that of anything, and so could the "it" of "I moved it to Friday"."""
    if cues.CHANGES_IT.search(text):
        return True
    if not (clause := spoken_clause(text)) or clause.subject[0] != "the":
        return False
    is_named = any(one.type == "name" and one.start < clause.verb_start for one in values_in(text, today))
    return not is_named and len(content_of(" ".join(clause.subject)) - lexicon.MEASURES) <= 1


def _context(text: str, earlier: str, later: str) -> str:
    """Words of the nearest sentences that name anything."""
    known = set(terms(text)) | lexicon.LIGHT | lexicon.EVERYDAY | lexicon.OPINIONS | lexicon.REMARKS
    near = [*reversed(list(sentences(earlier))), *sentences(later)][:3]
    spoken = [
        word for sentence in near for word in words(cues.MASKED.sub("", sentence.text)) if word.isalpha()
    ]
    return " ".join(list(dict.fromkeys(word for word in spoken if set(terms(word)) - known))[:_CONTEXT_WORDS])
