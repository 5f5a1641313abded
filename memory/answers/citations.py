"""Keeps the sentences of an answer that cite a record that was really shown."""

import re
from collections.abc import Iterator

from erstwhile.language.word_classes import STOP_WORDS

_MARK = re.compile(r"\s?\[(\d{1,6}(?:, ?\d{1,6}){0,200})\]")
_END = re.compile(r"(?:[.!?…]{1,5}[\"”'’)*]{0,3}(?=\s|$|\[)|[。！？])(?:\s?\[[\d, ]+\])*")
_QUOTATION = re.compile(r'"[^"]{1,1000}"|“[^“”]{1,1000}”|«[^«»]{1,1000}»')
_TITLE = re.compile(r"(?:^\s*\d{1,3}|\b(?:Dr|Mr|Mrs|Ms|Mx|Prof|St|Mt|vs|e\.g|i\.e|approx))$")
_SHORTENED = re.compile(
    r"\b(?:\w|Inc|Ltd|Co|Corp|Jr|Sr|No|etc|Ave|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|Mar|Apr|ул|руб|тыс)(?<!\d)$"
)


def check_citations(text: str, records: int) -> tuple[str, list[int]]:
    """Also numbers the records in the order cited, and returns their old numbers in that order."""
    cited: list[int] = []

    def renumber(mark: re.Match[str]) -> str:
        real = [number for number in map(int, mark[1].split(",")) if 1 <= number <= records]
        cited.extend(number for number in dict.fromkeys(real) if number not in cited)
        return "".join(f" [{cited.index(number) + 1}]" for number in real)

    lines = []
    for line in text.split("\n"):
        checked = (_MARK.sub(renumber, sentence) for sentence in _sentences(line))
        kept = "".join(sentence for sentence in checked if _MARK.search(sentence))
        lines += [kept.replace("] [", "][").strip()] if kept else []
    return "\n".join(lines), cited


def _sentences(line: str) -> Iterator[str]:
    start = 0
    quoted = {at for quotation in _QUOTATION.finditer(line) for at in range(*quotation.span())}
    for end in _END.finditer(line):
        before, after = (
            line[max(start, end.start() - 12) : end.start()],
            line[end.end() : end.end() + 30].split(),
        )
        opens_a_sentence = bool(after) and after[0].istitle() and after[0].lower().strip(",") in STOP_WORDS
        is_abbreviation = _TITLE.search(before) or (_SHORTENED.search(before) and not opens_a_sentence)
        goes_on = end.end() in quoted or (bool(after) and after[0].islower())
        is_quoted = end.start() in quoted and goes_on and not _MARK.search(end[0])
        if not is_quoted and (end[0] != "." or not is_abbreviation):
            yield line[start : end.end()]
            start = end.end()
    yield line[start:]
