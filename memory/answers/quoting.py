"""The best quotes, for when no model can write an answer."""

import re

from erstwhile.core.models.answers import Answer, Citation
from erstwhile.core.text import shorten
from erstwhile.core.times import from_micros, now
from erstwhile.language.dates import dates_in
from erstwhile.retrieval.options import SearchOptions
from erstwhile.retrieval.searcher import Searcher

NO_ANSWER = "Memory holds no answer to this."
_QUOTES_SHOWN = 3
_LEAST_COVERAGE, _LEAST_COSINE = 0.45, 0.42


def best_quotes(
    searcher: Searcher, question: str, options: SearchOptions, why: str, warnings: list[str]
) -> Answer:
    if options.as_of is None and _asks_of_a_past_date(question):
        options = options.model_copy(update={"include_superseded": True})
    findings = searcher.query(question, "hybrid", options)
    results = findings.results(options)
    warnings = [*results.warnings, *warnings]
    likely = [
        hit
        for hit, entry in zip(results, findings.found, strict=False)
        if entry.coverage >= _LEAST_COVERAGE or entry.cosine >= _LEAST_COSINE
    ][:_QUOTES_SHOWN]
    if options.include_superseded:  # An earlier version of a page that answers is part of the answer.
        slugs = {hit.slug for hit in likely}
        earlier_first = ("superseded", "current", "retracted")
        likely = sorted(
            (hit for hit in results if hit.slug in slugs), key=lambda hit: earlier_first.index(hit.status)
        )
    if not likely:
        return Answer(text=NO_ANSWER, found=False, warnings=warnings)
    citations = [Citation(number=number, hit=hit) for number, hit in enumerate(likely[:_QUOTES_SHOWN], 1)]
    lines = [f"{why}, so these are the best quotes, not a written answer:"]
    for number, hit in ((citation.number, citation.hit) for citation in citations):
        quotes = " ".join(
            f'"{shorten(quote, 400)}"' for quote in dict.fromkeys(s.quote for s in hit.sources[:2])
        )
        lines.append(f"{quotes}{'' if hit.status == 'current' else f' ({hit.status})'} [{number}]")
    return Answer(text="\n".join(lines), found=True, citations=citations, warnings=warnings)


def _asks_of_a_past_date(question: str) -> bool:
    """What held then may have been replaced since, and no model will look for it."""
    today = from_micros(now()).date()
    is_past_tense = re.search(r"\b(?:was|were|did|had)\b", question, re.IGNORECASE)
    return bool(is_past_tense) and any(
        each.last < today for each in dates_in(question, today, leaning="past")
    )
