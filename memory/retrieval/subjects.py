"""Facts about whom or what a query names, and about whom its best fact leads to."""

from collections.abc import Collection

import numpy as np

from erstwhile.index.arrays import Ints, Mask
from erstwhile.index.passage_cache import PassageCache
from erstwhile.language.terms import terms, words
from erstwhile.language.tone import introduced_in
from erstwhile.language.word_classes import STOP_WORDS
from erstwhile.store import entities, passages
from erstwhile.store.passages import Flag, Type

_MOST_WORDS = 60
_LONGEST_NAME = 4
_MOST_NAMED = 4
_MOST_FACTS = 300
_MOST_FOR_A_HOP = 40  # An entity with more facts, such as the user, joins everything to everything.
_MOST_REMEMBERED = 2000
_ASKING_ABOUT = frozenset(terms("know tell describe summarise summarize everything anything exactly please"))


class _LookedUp:
    """Shared by the queries on one state of a namespace, so entries are only ever added."""

    def __init__(self, cache: PassageCache) -> None:
        self.is_empty = not entities.any_entity(cache.tx)
        self.named: dict[str, list[int]] = {}
        self.facts: dict[int, Ints] = {}
        self.of_fact: dict[int, list[int]] = {}


class Subjects:
    def __init__(self, cache: PassageCache) -> None:
        known = cache.derived(_LookedUp)
        if len(known.named) > _MOST_REMEMBERED:
            known.named = {}
        self._cache, self._is_empty = cache, known.is_empty
        self._named, self._facts, self._of_fact = known.named, known.facts, known.of_fact

    def named_in(self, text: str) -> dict[str, list[int]]:
        """The entities that each name may mean. A name within a longer one doesn't count."""
        said = [] if self._is_empty else words(text)[:_MOST_WORDS]
        phrases = [
            " ".join(said[start : start + length])
            for length in range(_LONGEST_NAME, 0, -1)
            for start in range(len(said) - length + 1)
            if not {said[start], said[start + length - 1]} & STOP_WORDS
        ]
        if new := {phrase for phrase in phrases if phrase not in self._named}:
            found: dict[str, list[int]] = {phrase: [] for phrase in new}
            for name in entities.named(self._cache.tx, new):
                found[name.folded].append(name.entity_id)
            self._named |= found
        named: dict[str, list[int]] = {}
        for phrase in phrases:
            if self._named[phrase] and not any(f" {phrase} " in f" {longer} " for longer in named):
                named[phrase] = self._named[phrase]
        return dict(list(named.items())[:_MOST_NAMED])

    def facts_about(self, entity_ids: Collection[int]) -> Ints:
        """The heads of the newest facts about each."""
        cache, tx = self._cache, self._cache.tx
        for entity_id in {each for each in entity_ids if each not in self._facts}:
            merged = entities.with_merged(tx, entities.after_merges(tx, [entity_id])[entity_id])
            versions = [each for one in merged for each in entities.facts_about(tx, one, _MOST_FACTS)]
            self._facts[entity_id] = heads_of(cache, versions)
        return np.concatenate([np.zeros(0, np.int64), *(self._facts[each] for each in entity_ids)])

    def a_hop_from(self, head: int, named: Collection[int]) -> Ints:
        """Other facts about the subjects that this fact adds to those of the query."""
        if head not in self._of_fact and not self._is_empty:
            version = int(self._cache.owner_id[head])
            self._of_fact[head] = entities.subjects_of(self._cache.tx, [version])[version]
        added = [each for each in self._of_fact.get(head, ()) if each not in named][:_MOST_NAMED]
        facts = self.facts_about([each for each in added if len(self.facts_about([each])) <= _MOST_FOR_A_HOP])
        return np.asarray(facts[facts != head])


def heads_of(cache: PassageCache, version_ids: Collection[int]) -> Ints:
    return np.unique(cache.head[(cache.type == Type.FACT) & np.isin(cache.owner_id, list(version_ids))])


def introductions(cache: PassageCache, seqs: Ints, name: Collection[str], is_theirs: Mask) -> Mask:
    """Which passages say who the bearer of these terms is. `is_theirs` marks those in which "I" is that person."""
    found = np.zeros(len(seqs), np.bool_)
    places = np.flatnonzero(cache.flags[seqs] & Flag.INTRODUCES)
    stored = passages.by_seq(cache.tx, seqs[places].tolist())
    for at in places:
        subject = introduced_in(stored[seqs[at]].text)
        found[at] = (is_theirs[at] and "i" in subject) or not set(terms(" ".join(subject))).isdisjoint(name)
    return found


def says_only(text: str, naming_terms: Collection[str]) -> bool:
    """Whether a query is no more than "who is Dana?" or "what do we know about Acme?"."""
    return bool(naming_terms) and _ASKING_ABOUT.union(naming_terms).issuperset(terms(text))
