"""Lets a model look through memory a few times, then checks its answer. It needs no tool calling."""

import re
from contextlib import suppress
from typing import Any

from erstwhile.answers import arithmetic
from erstwhile.answers.citations import check_citations
from erstwhile.answers.looks import Looking
from erstwhile.answers.quoting import NO_ANSWER, best_quotes
from erstwhile.answers.replies import AnswerReply
from erstwhile.core.errors import ModelError, StorageError
from erstwhile.core.masking import mask_credentials
from erstwhile.core.models.answers import Answer, Citation
from erstwhile.core.text import clean
from erstwhile.core.times import from_micros, now
from erstwhile.llm.client import ModelClient
from erstwhile.llm.meter import Meter
from erstwhile.prompts import load_prompt
from erstwhile.retrieval.options import SearchOptions, query_text
from erstwhile.retrieval.searcher import Searcher
from erstwhile.store import spending

MOST_CALLS = 4
_LOOKS_A_ROUND = 5
_ABOUT_THE_PAST = re.compile(
    r"\b(?:previous(?:ly)?|original(?:ly)?|former(?:ly)?|initially|at first|changed|history of"
    r"|(?<!is )(?<!be )(?<!are )(?<!get )used? to (?:be|have|live|work|think|like|cost|charge|use|do)"
    r"|(?:the|my|our|their|his|her) (?:old|earlier)|раньше|прежде|ранее|изначально|до этого)\b"
    r"|\b(?:was|were|did|had)\b[^.?!]{0,200}\b(?:before|earlier)\b",
    re.IGNORECASE,
)


def answer(searcher: Searcher, client: ModelClient | None, question: str, options: SearchOptions) -> Answer:
    question = query_text(question)
    is_about_the_past = bool(_ABOUT_THE_PAST.search(question)) and options.as_of is None
    first = options.model_copy(update={"include_superseded": options.include_superseded or is_about_the_past})
    if not client:
        return best_quotes(searcher, question, first, "No model is set", [])
    scope, meter = options.scopes[0], Meter()
    with searcher.database.reading(scope) as tx:
        is_over_budget = spending.is_spent(tx)
    if is_over_budget:
        return best_quotes(
            searcher, question, first, "No tokens are left today", [spending.spent_budget(scope)]
        )
    try:
        written = _written(client, Looking(searcher, options, question, first), meter)
    except ModelError as error:
        written = best_quotes(searcher, question, first, "The model failed", [str(error)])
    if meter.calls:
        with suppress(StorageError), searcher.database.writing(scope, create=False) as tx:
            spending.record(tx, meter.calls, meter.tokens, meter.cost)
    return written.model_copy(update={"calls": meter.calls, "tokens": meter.tokens, "cost": meter.cost})


def _written(client: ModelClient, looking: Looking, meter: Meter) -> Answer:
    reply = AnswerReply()
    for calls_left in reversed(range(MOST_CALLS if looking.records else 0)):
        rounds_left = calls_left if looking.has_room else 0
        reply = client.ask(load_prompt("answer"), _request(looking, rounds_left), AnswerReply, meter)
        if not (rounds_left and reply.look) or (reply.found and reply.answer):
            break
        for look in reply.look[:_LOOKS_A_ROUND]:
            looking.take(look)
    if not reply.found:
        return Answer(text=NO_ANSWER, found=False, model=client.model, warnings=looking.warnings)
    text, cited = check_citations(arithmetic.filled_in(clean(reply.answer or "")), len(looking.records))
    if not cited:
        raise ModelError(f"{client.model}'s answer cited nothing that was retrieved, so it was dropped.")
    citations = [
        Citation(number=number, hit=looking.records[record - 1]) for number, record in enumerate(cited, 1)
    ]
    return Answer(
        text=text,
        found=True,
        partial=reply.partial,
        citations=citations,
        model=client.model,
        warnings=looking.warnings,
    )


def _request(looking: Looking, rounds_left: int) -> dict[str, Any]:
    options = looking.options
    today = next((moment for moment in (options.as_of, options.known_at) if moment is not None), now())
    return {
        "question": mask_credentials(looking.question),
        "today": f"{from_micros(today):%Y-%m-%d %A}",
        "records": [{"number": number, "record": line} for number, line in enumerate(looking.lines, 1)],
        **({"looked": looking.looked} if looking.looked else {}),
        "rounds_left": rounds_left,
    }
