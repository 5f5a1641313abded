"""One answer across pages. Every sentence of it cites something that was really retrieved."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from erstwhile.core.errors import ModelError
from erstwhile.core.masking import mask_credentials
from erstwhile.core.models.answers import Answer, Citation
from erstwhile.core.models.pages import Hit, describe_entry
from erstwhile.core.text import clean, shorten
from erstwhile.llm.client import ModelClient
from erstwhile.llm.meter import Meter
from erstwhile.llm.replies import Reply
from erstwhile.prompts import load_prompt
from erstwhile.retrieval.options import SearchOptions, query_text
from erstwhile.retrieval.searcher import Searcher

NO_ANSWER = "Memory holds no answer to this."
_ABOUT_THE_PAST = re.compile(
    r"\b(?:before|previous(?:ly)?|used to|originally|original|earlier|formerly|former"
    r"|at first|initially|history|old|changed?"
    r"|раньше|прежде|ранее|изначально|до этого)\b",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r".+?(?:(?:[.!?](?=\s|$|\[)|[。！？])(?:\s*\[[\d, ]+\])*|$)", re.MULTILINE)
_MARK = re.compile(r"\s*\[(\d{1,6}(?:, ?\d{1,6})*)\]")
_QUOTES_SHOWN = 3
_LEAST_COVERAGE, _LEAST_COSINE = 0.45, 0.42


class AnswerReply(Reply):
    found: bool
    answer: str | None = None


def answer(searcher: Searcher, client: ModelClient | None, question: str, options: SearchOptions) -> Answer:
    wants_history = bool(_ABOUT_THE_PAST.search(str(question))) and options.as_of is None
    options = options.model_copy(update={"include_superseded": options.include_superseded or wants_history})
    outcome = searcher.query(question, "hybrid", options)
    results = outcome.results(options)
    if client and results:
        try:
            return _written(client, question, results).model_copy(update={"warnings": results.warnings})
        except ModelError as error:
            results.warnings.append(str(error))
    likely = [
        hit
        for hit, entry in zip(results, outcome.found, strict=False)
        if entry.coverage >= _LEAST_COVERAGE or entry.cosine >= _LEAST_COSINE
    ]
    if wants_history:  # An earlier version of a page that answers is part of the answer.
        slugs = {hit.slug for hit in likely[:_QUOTES_SHOWN]}
        likely = sorted(
            (hit for hit in results if hit.slug in slugs), key=lambda hit: hit.status == "current"
        )
    return _quoted(likely[:_QUOTES_SHOWN], has_model=client is not None, warnings=results.warnings)


def _quoted(hits: Sequence[Hit], *, has_model: bool, warnings: list[str]) -> Answer:
    if not hits:
        return Answer(text=NO_ANSWER, found=False, warnings=warnings)
    lines = [
        f"{'The model failed' if has_model else 'No model is set'}, so these are the best quotes, not a written answer:"
    ]
    for number, hit in enumerate(hits, 1):
        quotes = " ".join(
            f'"{shorten(quote, 400)}"' for quote in dict.fromkeys(s.quote for s in hit.sources[:2])
        )
        lines.append(f"{quotes}{'' if hit.status == 'current' else f' ({hit.status})'} [{number}]")
    citations = [Citation(number=number, hit=hit) for number, hit in enumerate(hits, 1)]
    return Answer(text="\n".join(lines), found=True, citations=citations, warnings=warnings)


def _written(client: ModelClient, question: str, hits: Sequence[Hit]) -> Answer:
    records = [{"number": number, "record": describe_entry(hit)} for number, hit in enumerate(hits, 1)]
    data = {
        "question": mask_credentials(query_text(question)),
        "today": f"{datetime.now(UTC):%Y-%m-%d}",
        "records": records,
    }
    reply = client.ask(load_prompt("answer"), data, AnswerReply, Meter())
    if not reply.found:
        return Answer(text=NO_ANSWER, found=False, model=client.model)
    text, cited = check_citations(clean(reply.answer or ""), len(hits))
    if not cited:
        raise ModelError(f"{client.model}'s answer cited nothing that was retrieved, so it was dropped.")
    citations = [Citation(number=number, hit=hits[record - 1]) for number, record in enumerate(cited, 1)]
    return Answer(text=text, found=True, citations=citations, model=client.model)


def check_citations(text: str, records: int) -> tuple[str, list[int]]:
    """Keeps what cites a real record, and numbers the records in the order cited.

    A mark covers the unmarked sentences just before it on its line, since a stop may be an abbreviation's.
    """
    cited: list[int] = []

    def renumber(mark: re.Match[str]) -> str:
        real = [number for number in map(int, mark[1].split(",")) if 1 <= number <= records]
        cited.extend(number for number in dict.fromkeys(real) if number not in cited)
        return "".join(f" [{cited.index(number) + 1}]" for number in real)

    lines = []
    for line in text.split("\n"):
        kept, waiting = "", ""
        for sentence in _SENTENCE.findall(line):
            waiting += sentence
            if _MARK.search(sentence):
                checked = _MARK.sub(renumber, waiting)
                kept, waiting = kept + checked * bool(_MARK.search(checked)), ""
        lines += [kept.replace("] [", "][").strip()] if kept else []
    return "\n".join(lines), cited
