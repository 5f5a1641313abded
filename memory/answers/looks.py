"""The ways in which a model may look through memory. Each keeps to the caller's namespace and filters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from erstwhile.answers import arithmetic
from erstwhile.answers.replies import Look
from erstwhile.core.errors import InvalidInputError, NotFoundError
from erstwhile.core.models.pages import Hit, describe_entry
from erstwhile.core.scope import Scope
from erstwhile.core.text import estimate_tokens, shorten
from erstwhile.core.times import FOREVER, micros_of
from erstwhile.entities import resolving
from erstwhile.retrieval import filters
from erstwhile.retrieval.arguments import DEFAULT_LIMIT
from erstwhile.retrieval.hits import as_hit, pages_of
from erstwhile.retrieval.options import SearchOptions, query_text
from erstwhile.retrieval.page_filters import page_filter, viewpoint
from erstwhile.retrieval.searcher import Searcher
from erstwhile.store import entities, listing, pages, passages, selections, turns, views
from erstwhile.store.database import Tx
from erstwhile.store.listing import Listing, PageFilter
from erstwhile.store.pages import Version
from erstwhile.store.passages import Type

MOST_TOKENS = 14_000  # Of records, in any one call.
_FIRST_HITS, _SEARCH_HITS, _TURN_HITS = 16, 14, 8
_MOST_LISTED = 150
_TURNS_AROUND = 3
_LONGEST_RECORD = 1200

Choose = Callable[[Tx, PageFilter, Listing], list[Version]]


class Looking:
    """The records found so far, numbered from one in the order found, and what each look gave."""

    def __init__(
        self, searcher: Searcher, options: SearchOptions, question: str, first: SearchOptions
    ) -> None:
        self.options, self.question, self._searcher = options, question, searcher
        self.records: list[Hit] = []
        self.lines: list[str] = []
        self.looked: list[dict[str, Any]] = []
        self.warnings: list[str] = []
        self._numbers: dict[tuple[str | None, str, int, str], int] = {}
        self._room = MOST_TOKENS
        self._add(self._search(question, first, _FIRST_HITS, is_first=True))

    @property
    def has_room(self) -> bool:
        return self._room > _LONGEST_RECORD // 4

    def take(self, look: Look) -> None:
        """A look that can't be taken is explained to the model, which may try another."""
        asked = look.model_dump(exclude_none=True)
        try:
            if look.tool == "calculate":
                self.looked.append(asked | {"result": arithmetic.work_out(look.words or "")})
                return
            found, is_whole = self._find(look)
        except (InvalidInputError, NotFoundError) as error:
            self.looked.append(asked | {"error": str(error)})
            return
        numbers = self._add(found[:_MOST_LISTED])
        self.looked.append(asked | {"records": numbers, "complete": is_whole and len(numbers) == len(found)})

    def _find(self, look: Look) -> tuple[list[Hit], bool]:
        words, options = query_text(look.words or ""), self._narrowed(look)
        match look.tool:
            case "search":
                return self._search(words or self.question, options, _SEARCH_HITS), False
            case "past":
                with_history = options.model_copy(update={"include_superseded": True})
                return self._search(words or self.question, with_history, _SEARCH_HITS), False
            case "entity":
                return self._listed(options, lambda tx, wanted, how: _about(tx, words, wanted, how)), True
            case "actions":
                state = next((each for each in ("open", "done", "dropped") if each == words), None)
                return self._listed(options, lambda tx, wanted, how: _actions(tx, wanted, how, state)), True
            case "events":
                return self._events(words, options), True
            case "history":
                return self._history(self._record(look)), True
            case "around":
                return self._around(self._record(look)), True
        raise InvalidInputError("There is no such tool.")

    def _narrowed(self, look: Look) -> SearchOptions:
        starts = [self.options.since, micros_of(look.since or None)]
        ends = [self.options.until, micros_of(look.until or None, end_of_day=True)]
        since, until = max(filter(None, starts), default=None), min(filter(None, ends), default=None)
        return self.options.model_copy(update={"since": since, "until": until})

    def _record(self, look: Look) -> Hit:
        if not 1 <= (look.record or 0) <= len(self.records):
            raise InvalidInputError("There is no record with that number.")
        return self.records[(look.record or 0) - 1]

    def _search(self, words: str, options: SearchOptions, limit: int, *, is_first: bool = False) -> list[Hit]:
        """A fact stands in for its turn in a ranking, so the best turns are added for what the fact left out."""
        is_limited = is_first and options.limit != DEFAULT_LIMIT
        wide = options.model_copy(update={"limit": options.limit if is_limited else limit})
        results = self._searcher.query(words, "hybrid", wide).results(wide)
        self.warnings = list(dict.fromkeys([*self.warnings, *results.warnings]))
        if (
            is_limited
            or (options.types and "turn" not in options.types)
            or all(hit.type != "fact" for hit in results)
        ):
            return list(results)
        spoken = options.model_copy(update={"types": ["turn"], "limit": _TURN_HITS})
        return [*results, *self._searcher.query(words, "hybrid", spoken).results(spoken)]

    def _listed(self, options: SearchOptions, choose: Choose) -> list[Hit]:
        found = []
        for scope in options.scopes if not options.types or "fact" in options.types else ():
            with self._searcher.database.reading(scope) as tx:
                wanted = replace(page_filter(tx, options), type="fact")
                versions = choose(tx, wanted, Listing(viewpoint(options), "newest", 20 * _MOST_LISTED))
                chosen = [version for version in versions if _is_within(version, options)][: _MOST_LISTED + 1]
                found += [as_hit(page, 1.0) for page in views.to_pages(tx, chosen)]
        return found

    def _events(self, words: str, options: SearchOptions) -> list[Hit]:
        """All of them, by date. If they are too many to show, those that match the words go first."""
        since, until = options.since or -FOREVER, options.until or FOREVER
        found = self._listed(
            self.options, lambda tx, wanted, how: selections.events_between(tx, wanted, how, since, until)
        )
        if len(found) <= _MOST_LISTED:
            return sorted(found, key=lambda hit: hit.occurred_at or hit.valid_from)
        facts = options.model_copy(
            update={"types": ["fact"], "limit": 3 * _MOST_LISTED, "token_budget": None}
        )
        matching = self._searcher.query(words or self.question, "hybrid", facts).results(facts)
        return [*(hit for hit in matching if hit.occurred_at), *found]

    def _history(self, record: Hit) -> list[Hit]:
        def versions(tx: Tx, wanted: PageFilter, how: Listing) -> list[Version]:
            chain = pages.history(tx, record.slug) if tx.scope.public_name == record.namespace else []
            ids = {each.id for each in (*chain, *pages.predecessors(tx, [version.id for version in chain]))}
            return listing.list_versions(tx, wanted, how, listing.IS_LISTED, pages.VERSIONS.c.id.in_(ids))[
                ::-1
            ]

        return self._listed(self.options.model_copy(update={"include_superseded": True}), versions)

    def _around(self, record: Hit) -> list[Hit]:
        if not (source := next((source for source in record.sources if source.turn_id), None)):
            raise InvalidInputError("That record comes from no conversation.")
        with self._searcher.caches.reading(Scope.of(record.namespace)) as cache:
            session = turns.existing_session(cache.tx, source.session_id or "")
            centre = turns.find_turn(cache.tx, session.id, source.turn_id or "") or turns.StoredTurn()
            near = turns.turn_range(
                cache.tx, session.id, centre.position - _TURNS_AROUND, centre.position + _TURNS_AROUND + 1
            )
            allowed = filters.listable(cache, self.options) & (cache.type == Type.TURN)
            seqs = np.flatnonzero(allowed & np.isin(cache.owner_id, [turn.id for turn in near]))
            shown = sorted(
                passages.by_seq(cache.tx, seqs.tolist()).values(), key=lambda each: (each.owner_id, each.seq)
            )
            return [as_hit(page, 1.0) for page in pages_of(cache.tx, shown[: 4 * _TURNS_AROUND])]

    def _add(self, found: Sequence[Hit]) -> list[int]:
        numbers = []
        for hit in found:
            key = (hit.namespace, hit.slug, hit.version, hit.summary)
            if (
                key not in self._numbers
                and (cost := estimate_tokens(line := self._line(hit)) + 6) <= self._room
            ):
                self.records.append(hit)
                self.lines.append(line)
                self._numbers[key], self._room = len(self.records), self._room - cost
            numbers += [self._numbers[key]] if key in self._numbers else []
        return list(dict.fromkeys(numbers))

    def _line(self, hit: Hit) -> str:
        """As it stood on the day asked about, and with its weekday, from which "last Friday" is counted."""
        held_then = viewpoint(self.options).moment
        if (
            held_then is not None
            and hit.status == "superseded"
            and (micros_of(hit.valid_to) or 0) > held_then
        ):
            hit = hit.model_copy(update={"status": "current", "valid_to": None})
        said = hit.said_at or hit.valid_from
        line = describe_entry(hit).replace(f"{said:%Y-%m-%d}", f"{said:%a %Y-%m-%d}", 1)
        return shorten(
            line if hit.type == "note" else line.replace(f"; {hit.slug})", ")", 1), _LONGEST_RECORD
        )


def _about(tx: Tx, name: str, wanted: PageFilter, how: Listing) -> list[Version]:
    ids = entities.with_merged(tx, resolving.existing(tx, name))
    also = PageFilter(entity_ids=ids).conditions()
    return listing.list_versions(tx, wanted, how, listing.IS_LISTED, *also)


def _actions(tx: Tx, wanted: PageFilter, how: Listing, state: Any) -> list[Version]:
    return selections.actions(tx, wanted, replace(how, order="due"), state)


def _is_within(version: Version, options: SearchOptions) -> bool:
    times = (version.said_at, version.occurred_at or version.said_at)
    return any((options.since or -FOREVER) <= moment <= (options.until or FOREVER) for moment in times)
