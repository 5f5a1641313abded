"""What a template needs to know beyond the entry that it shows, read only if it asks."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from erstwhile.core.errors import NotFoundError
from erstwhile.core.models.conversations import Turn
from erstwhile.core.models.pages import Entity, Entry, Page, Results, Source
from erstwhile.facade import Memory


@dataclass
class Lookups:
    memory: Memory
    namespace: str

    @cached_property
    def names(self) -> dict[str, str]:
        return self.memory.entity_names(namespace=self.namespace)

    def name(self, slug: str) -> str:
        return self.names.get(slug, slug)

    def labels(self, wing: str, but: str | None = None) -> list[tuple[str, str]]:
        """A wing's slugs in order of name, each with a label that tells namesakes apart."""
        named = {
            slug: name for slug, name in self.names.items() if slug.startswith(f"{wing}/") and slug != but
        }
        counts = Counter(named.values())
        ordered = sorted(named.items(), key=lambda pair: pair[1].lower())
        return [(slug, f"{name} ({slug})" if counts[name] > 1 else name) for slug, name in ordered]

    def merged_into(self, slug: str) -> list[str]:
        return self.memory.entity(slug, namespace=self.namespace).merged

    def gist(self, entity: Entity) -> str:
        return self.memory.get(entity.slug, namespace=self.namespace).summary

    def replaced_by(self, entry: Entry) -> Page | None:
        """The version that held before this one."""
        return next((page for page in self._before(entry) if page.status != "retracted"), None)

    def first_quote(self, entry: Entry) -> Source | None:
        """What was said in the first place, for a fact that was since corrected or closed by hand."""
        if entry.type != "fact" or any(source.turn_id for source in entry.sources):
            return None
        for earlier in self._before(entry):
            if earlier.status != "retracted" and earlier.summary != entry.summary:
                return None
            if spoken := [source for source in earlier.sources if source.turn_id]:
                return spoken[0]
        return None

    def scene(self, source: Source) -> list[Turn]:
        """A quote's turn, between its neighbours."""
        if not source.session_id:
            return []
        return self.memory.turns(source.session_id, namespace=self.namespace, around=source.turn_id, limit=3)

    def recap(self, session_id: str) -> Results:
        return self.memory.recap(session_id, namespace=self.namespace, token_budget=None)

    def _before(self, entry: Entry) -> Iterator[Page]:
        with suppress(NotFoundError):
            history = self.memory.history(entry.slug, namespace=self.namespace)
            predecessors = {page.superseded_by: page for page in history}
            while earlier := predecessors.pop(f"{entry.slug}@{entry.version}", None):
                yield earlier
                entry = earlier
