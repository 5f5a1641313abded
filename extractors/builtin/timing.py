"""Reads when a statement happened, holds or is due."""

import re
from dataclasses import replace
from datetime import date, timedelta

from erstwhile.extractors.builtin import cues
from erstwhile.extractors.builtin.clauses import spoken_clause
from erstwhile.extractors.protocol import ProposedFact
from erstwhile.language.dates import WEEKDAYS, DateMention, dates_in

RESOLVED = re.compile(r" \((?:week of )?(?:\d\d? )?(?:[A-Z][a-z]+ )?\d{4}\)")
_COUNTED = re.compile(
    r"(?i)yesterday|to(?:day|night|morrow)|ago|^(?:last|next|in) |^this (?:morning|afternoon|evening)"
)
_STARTS = re.compile(r"(?i)\b(?:from|starting|beginning|effective|as of)(?: on| in| from)?(?: the)? $")
_STOPS = re.compile(r"(?i)\b(?P<word>until|till|through)(?: the)? $")


def with_dates(text: str, today: date) -> str:
    """Adds the calendar date after one like "yesterday", which would mislead once the day has passed."""
    for mention in reversed(dates_in(text, today)):
        is_possessive = text[mention.stop : mention.stop + 1] in ("'", "’")
        if mention.relative and _COUNTED.search(text[mention.start : mention.stop]) and not is_possessive:
            text = f"{text[: mention.stop]} ({_spelled(mention)}){text[mention.stop :]}"
    return text


def _spelled(mention: DateMention) -> str:
    day = f"{mention.first.day} {mention.first:%B %Y}"
    spellings = {"day": day, "week": f"week of {day}", "month": f"{mention.first:%B %Y}"}
    return spellings.get(mention.precision, str(mention.first.year))


def timed(fact: ProposedFact, text: str, today: date) -> ProposedFact:
    claim = cues.REASON.sub("", text)
    if fact.kind == "action_item":
        return replace(fact, due=_due(claim, today), state="open")
    clause = spoken_clause(claim)
    if not clause or not clause.is_past or cues.CHANGES.search(claim) or cues.DECISION.search(claim):
        return _with_validity(fact, claim, today)
    if fact.kind != "fact" or cues.FORMERLY.search(claim) or clause.verb.endswith("ing"):
        return fact
    mentions = [one for one in dates_in(claim, today, leaning="past") if one.first <= today]
    if len(mentions) == 1 and not re.search(
        r"(?i)\b(?:since|until|by|for|from|to|before) $", claim[: mentions[0].start]
    ):
        return replace(fact, occurred_at=mentions[0].first, precision=mentions[0].precision)
    return replace(fact, occurred_at=today) if "just" in clause.helpers and not mentions else fact


def _due(claim: str, today: date) -> date | None:
    mentions = dates_in(claim, today, leaning="future")
    deadlines = [
        one for one in mentions if re.search(r"(?i)\b(?:by|before|due|on)(?: the)? $", claim[: one.start])
    ]
    # Any other date may be part of a name, as in "the 2027 proposal".
    mentions = deadlines or [one for one in mentions if one.relative or one.precision == "day"]
    return mentions[-1].last if mentions and mentions[-1].last >= today else None


def _with_validity(fact: ProposedFact, claim: str, today: date) -> ProposedFact:
    """ "Until March" ends as March begins; "until 5 March" and "through March" take in their last day."""
    first = last = None
    for near, coming in zip(dates_in(claim, today), dates_in(claim, today, leaning="future"), strict=False):
        before, after = claim[: near.start], claim[near.stop :]
        is_weekday = claim[near.start : near.stop].lower() in WEEKDAYS
        is_range = re.match(r" (?:to|until|till|through) ", after)
        if _STARTS.search(before):
            if is_range and (is_weekday or cues.CHANGES.search(before)):
                return fact  # "Open from Monday to Friday", "moved from 3 May to 9 May".
            is_recent = timedelta() <= today - near.first <= timedelta(60) and not is_weekday
            first = near.first if is_recent else coming.first
        elif (stop := _STOPS.search(before)) or (
            first and before.endswith(" to ") and not cues.CHANGES.search(before)
        ):
            if cues.NEGATES.search(before) or cues.CHANGES.search(before):
                continue  # "Not until May" and "postponed until May" say when something begins.
            is_whole = coming.precision != "day" and not re.search(
                r"(?i)end|mid", claim[near.start : near.stop]
            )
            is_excluded = is_whole and stop and stop["word"].lower() != "through" and coming.first > today
            last = coming.first - timedelta(1) if is_excluded else coming.last
    if first and last and last < first:
        return fact
    return replace(fact, valid_from=first if first != today else None, valid_until=last)
