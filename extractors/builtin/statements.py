"""Picks out the statements worth keeping: what people assert, and proposals that they accept."""

import re
from collections.abc import Iterator, Sequence

from erstwhile.core.masking import MASK
from erstwhile.core.models.base import Kind
from erstwhile.extractors.builtin import cues
from erstwhile.extractors.builtin.clauses import asides, clauses, sentences
from erstwhile.extractors.builtin.dates import with_dates
from erstwhile.extractors.builtin.proposals import accepted_proposal
from erstwhile.extractors.builtin.values import values_in
from erstwhile.extractors.protocol import Evidence, ProposedFact, Window, WindowTurn
from erstwhile.language.terms import terms, topic_words

_CONTEXT_CHARS = 600
_CODE = re.compile(r"[{}\\]|=>|==|\w\(.*\)[;:]?$|^\S+$|^\W*\w+ ?= ?\S|^(?:File \"|Traceback|at \S+\()")


def lift_facts(window: Window) -> list[ProposedFact]:
    turns = [*window.earlier, *window.turns]
    facts: list[ProposedFact] = []
    for place in range(len(window.earlier), len(turns)):
        turn, before = turns[place], turns[max(0, place - 3) : place]
        if turn.role == "user":
            context = " ".join(other.content[-_CONTEXT_CHARS:] for other in before if other.role == "user")
            proposal = _agreed(turn, before, context)
            facts += [proposal] if proposal else []
            facts += [
                fact for fact in _asserted(turn, context) if not (proposal and cues.COMMITS.search(fact.text))
            ]
    return facts


def _asserted(turn: WindowTurn, context: str) -> Iterator[ProposedFact]:
    text = turn.content
    if cues.PASTES_TEXT.search(lead := text.partition(":")[0][:200]) and ":" in text:
        text = lead
    quotes: list[str] = []
    for sentence in sentences(text):
        if cues.MAKE_BELIEVE.search(sentence):
            break  # What follows belongs to the game.
        for clause in clauses(sentence):
            quote = clause[told.end() :] if (told := cues.TELLS_US.match(clause)) else clause
            if quotes and (joined := _completed(quotes[-1], quote, text)):
                quotes[-1] = joined
            elif _is_statement(quote):
                quotes.append(quote)
            elif not cues.UNASSERTED.search(quote) and (
                aside := next(filter(_is_statement, asides(quote)), None)
            ):
                quotes.append(quote if re.match(r"(?i)s?he\W?s\b", aside) else aside)  # With who is meant.
    for quote in quotes:
        at = turn.content.find(quote)
        around = " ".join(
            turn.content[max(0, at - _CONTEXT_CHARS) : at + len(quote) + _CONTEXT_CHARS].split()
        )
        yield _fact(quote, _kind(quote), turn, [Evidence(turn.number, quote)], f"{context}\n{around}")


def _completed(first: str, second: str, text: str) -> str | None:
    """Joins news of a change to the sentence that gives its value: "I renamed it. It's called Ebb now." """
    announces = (
        cues.CHANGES.search(first)
        or cues.ENDS.search(first)
        or cues.CORRECTS.search(first)
        or cues.REVISES.search(first)
    )
    leans_back = re.match(r"(?i)(?:it|it['’]?s|we['’]ll|we['’]re)\b", second) and _is_statement(second)
    if (
        announces
        and leans_back
        and len(first) < 200
        and all(value.type == "name" for value in values_in(first))
    ):
        joined = re.search(rf"{re.escape(first)}\s+{re.escape(second)}", text)
        return joined[0] if joined else None
    return None


def _is_statement(clause: str) -> bool:
    core = cues.LEADING_FILLERS.sub("", clause) or clause
    if (
        clause.rstrip("!\"') ").endswith(("?", "？", ":"))
        or cues.QUESTION.match(core)
        or cues.UNASSERTED.search(core)
    ):
        return False
    words, values = terms(core), values_in(core)
    if MASK in clause and len(words) < 6:
        return False
    if not re.search(r"[a-z]{2}", clause, re.IGNORECASE) or re.search(r"[\u3040-\u9fff]", clause):
        return len(words) >= (3 if " " in core else 7)  # Another script, where only length can be judged.
    if _CODE.search(core) or clause.startswith("["):  # A caption or a note from the software.
        return False
    if cues.CORRECTS.search(clause) or cues.REVISES.search(clause):
        return bool(values) or len(words) >= 4
    if cues.REQUEST.match(core) or cues.COMMENT.match(core):
        return bool(
            cues.PREFERENCE.search(core)
            or (values and cues.CHANGES.search(core) and cues.REQUEST.match(core))
        )
    is_personal = cues.FIRST_PERSON.search(core) and (cues.VERB.search(core) or len(words) >= 2)
    is_revision = cues.CHANGES.search(core) or cues.ENDS.search(core)
    if _is_small_talk(clause, core) and not is_revision and not cues.PREFERENCE.search(core):
        return False
    needed = (
        1 if re.match(r"(?i)i(?:['’]?m| am) \w", core) else 2 if values or is_personal or is_revision else 3
    )
    return len(words) >= needed and bool(
        values or is_personal or is_revision or cues.VERB.search(core) or len(words) > 3
    )


def _is_small_talk(clause: str, core: str) -> bool:
    if cues.GREETING.match(clause) and not cues.FIRST_PERSON.search(core):
        return True
    is_chatty = (
        cues.FEELING.search(core)
        or cues.SECOND_PERSON.search(core)
        or (clause.endswith("!") and not cues.FIRST_PERSON.search(core))
    )
    return bool(is_chatty) and not values_in(
        re.sub(r", [A-Z]\w+\W*$", "", core)
    )  # A closing name is who is addressed.


def _agreed(turn: WindowTurn, before: Sequence[WindowTurn], context: str) -> ProposedFact | None:
    if not (evidence := accepted_proposal(turn, before)):
        return None
    around = f"{context}\n{turn.content[:_CONTEXT_CHARS]}"
    return _fact(cues.AGREED + evidence[0].quote, "decision", turn, list(evidence), around)


def _fact(text: str, kind: Kind, turn: WindowTurn, evidence: list[Evidence], context: str) -> ProposedFact:
    reason = cues.RATIONALE.search(text) if kind == "decision" else None
    is_brief = len(terms(text)) <= 8
    return ProposedFact(
        text=with_dates(text, turn.said_at.date()),
        kind=kind,
        topic=topic_words(cues.DECISION.sub("", cues.LEADING_FILLERS.sub("", text))),
        evidence=evidence,
        rationale=reason[1].rstrip(".") if reason else None,
        lifted=True,
        about_speaker=bool(cues.FIRST_PERSON.search(text)) or not text.isascii(),
        context=context,
        refers_back=bool(
            cues.UNDOES.search(text)
            or (is_brief and (cues.CORRECTS.search(text) or cues.REVISES.search(text)))
        ),
    )


def _kind(text: str) -> Kind:
    patterns: dict[Kind, re.Pattern[str]] = {
        "decision": cues.DECISION,
        "preference": cues.PREFERENCE,
        "action_item": cues.ACTION,
    }
    return next((kind for kind, pattern in patterns.items() if pattern.search(text)), "fact")
