"""Recognises the assistant repeating a value that has ended. It can do so anywhere, and long after."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from erstwhile.language.terms import terms
from erstwhile.store.pages import Version

ECHO_DISTANCE = 6  # Within this many turns of the fact's source, the value alone is enough.
LEAST_REPEATED = 0.5  # The share of an old value's terms that a turn further away must have.
_NUMBER_OR_NAME = re.compile(r"(?<!\S)[^\s\d]{0,40}\d\S*|(?<=[^.!?]\s)[^\W\d_a-zа-я]\S*")
_OF_THE_PAST = re.compile(r"\b(?:no longer|used to|previously|formerly|not|never)\b|n['’]t\b", re.IGNORECASE)
_GENERIC = frozenset(terms("user now currently"))
_MOST_TERMS = 12


def _values_among(apart: set[str], text: str) -> set[str]:
    """Of the terms that set `text` apart, its numbers and names, or failing those, all."""
    return apart & set(terms(" ".join(_NUMBER_OR_NAME.findall(text)))) or apart


def _numbers(found: Collection[str]) -> set[str]:
    return {term for term in found if term[0].isdigit()}


@dataclass(frozen=True)
class OldValue:
    version: Version
    old: set[str]
    new: set[str]
    stated: set[str]
    subject: set[str]

    @classmethod
    def of(cls, version: Version, later: Sequence[Version]) -> "OldValue":
        """`later` holds its successor, and whatever holds on its page now."""
        after = " ".join(each.content for each in later)
        stated, stated_after = set(terms(version.content)) - _GENERIC, set(terms(after)) - _GENERIC
        old = _values_among(stated - stated_after, version.content)
        new = _values_among(stated_after - stated, after)
        old = set(sorted(_numbers(old) or old)[:_MOST_TERMS])
        names = f"{version.details.get('topic', '')} {version.details.get('context', '')}"
        return cls(version, old, _numbers(new) or new, stated, (stated | set(terms(names))) - old - _GENERIC)

    def is_repeated_in(self, sentence: str, said: set[str], *, is_near: bool) -> bool:
        """`said` holds the sentence's terms."""
        if not said & self.old or (self.new and self.new <= said):
            return False
        if _OF_THE_PAST.search(sentence) and not _OF_THE_PAST.search(self.version.content):
            return False
        share = len(said & self.stated) / len(self.stated)
        if _numbers(self.old):
            return is_near or (
                self.old <= said and bool(said & self.subject) and (share >= 0.4 or len(said) <= 8)
            )
        is_named = self.old <= said and bool(said & self.subject)
        return (is_near and (self.old <= said or share >= 0.5)) or share >= (0.5 if is_named else 0.75)
