"""An extractor that returns what a test tells it to, through the public protocol. It proves plumbing only."""

from datetime import date

from erstwhile import Evidence, ProposedFact, Verdict


class ToldExtractor:
    name, uses_network = "told", False

    def __init__(self):
        self.facts, self.verdicts, self.windows = [], {}, []

    def finds(self, quote, text=None, *, topic=None, kind="fact", also=(), **fields):
        """`also` are further quotes. A date is given as text."""
        for name in fields.keys() & {"valid_from", "valid_until", "occurred_at", "due"}:
            fields[name] = date.fromisoformat(fields[name])
        self.facts.append(([*also, quote], text or quote, kind, topic or text or quote, fields))
        return quote

    def judges(self, text, /, relation="new", target=None, *, done=None, dropped=None, **fields):
        """Each of `target`, `done` and `dropped` is part of a candidate's text."""
        self.verdicts[text] = (relation, target, done, dropped, fields)

    def extract(self, window, meter):
        self.windows.append(window)
        shown = [*window.earlier, *window.turns]
        return [
            ProposedFact(text, kind, topic, [_evidence(quote, shown) for quote in quotes], **fields)
            for turn in window.turns
            for quotes, text, kind, topic, fields in self.facts
            if quotes[-1] in turn.content
        ]

    def reconcile(self, comparisons, meter):
        return {each.new.id: self._verdict(each) for each in comparisons if each.new.text in self.verdicts}

    def _verdict(self, comparison):
        relation, *wanted, fields = self.verdicts[comparison.new.text]
        targets, done, dropped = (
            [each.id for each in comparison.candidates if part and part in each.text] for part in wanted
        )
        return Verdict(relation, targets, done=done, dropped=dropped, **fields)


def _evidence(quote, turns):
    return Evidence(next(turn.number for turn in reversed(turns) if quote in turn.content), quote)
