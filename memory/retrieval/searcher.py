"""Runs a search from its text to its hits, going on with fewer lanes when one can't run."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from erstwhile.core.errors import InvalidInputError, ModelError, StorageError
from erstwhile.core.models.pages import AWAITING_VECTORS, Hit, Page, Results
from erstwhile.core.scope import Scope
from erstwhile.core.settings import Settings
from erstwhile.core.slugs import TURN_WING
from erstwhile.entities import compiling, resolving
from erstwhile.index import embedders
from erstwhile.index.passage_cache import PassageCache, PassageCaches
from erstwhile.index.vector_index import VectorIndex
from erstwhile.retrieval import budget, calibration, entity_hits, filters, grep, hits, weights, wording
from erstwhile.retrieval.arguments import Mode
from erstwhile.retrieval.evidence import Meaning
from erstwhile.retrieval.hits import Found
from erstwhile.retrieval.options import SearchOptions, query_text
from erstwhile.retrieval.ranking import Request, rank
from erstwhile.store import jobs, pages, views
from erstwhile.store.database import Database
from erstwhile.store.listing import Listing, PageFilter, list_versions
from erstwhile.store.passages import Type

_RERANKED = 30
_SIMILAR = 0.35


@dataclass
class Findings:
    found: list[Found] = field(default_factory=list)
    pending: int = 0
    warnings: list[str] = field(default_factory=list)

    def results(self, options: SearchOptions) -> Results:
        least = -math.inf if options.min_score is None else options.min_score
        best = [entry.hit for entry in self.found[: options.limit] if entry.hit.score >= least]
        return Results(budget.within_budget(best, options.token_budget), self.pending, self.warnings)


@dataclass(frozen=True)
class Searcher:
    database: Database
    caches: PassageCaches
    index: VectorIndex
    settings: Settings

    def query(self, text: str, mode: Mode, options: SearchOptions) -> Findings:
        if mode not in ("hybrid", "semantic", "research"):
            raise InvalidInputError(f"The mode must be hybrid, semantic or research, not {mode!r}.")
        text = query_text(text)
        if exact := self._exact_slug(text, options):
            return exact
        request = Request(
            re.sub(r"^\[\[(.+)\]\]$", r"\1 \g<0>", text), options, self.settings.search_merge_strategy
        )
        findings = self._ranked(replace(request, use_keywords=mode == "hybrid"), with_meaning=True)
        if mode == "research" and text:
            exact_texts = dict.fromkeys(
                [text.strip("\"'"), *wording.literals_in(text), *re.findall(r"\w[\w./-]*\d[\w./-]*\w", text)]
            )
            grepped = [
                self.grep(each, False, None, True, options).found for each in list(exact_texts)[:5] if each
            ]
            findings.found = _side_by_side([*grepped, findings.found])
        return findings

    def search(self, text: str, options: SearchOptions) -> Findings:
        return self._ranked(Request(query_text(text), options), with_meaning=False)

    def grep(
        self, pattern: str, is_regex: bool, glob: str | None, ignore_case: bool, options: SearchOptions
    ) -> Findings:
        # Space around a pattern is part of it.
        pattern = query_text(f"<{pattern}>")[1:-1] if isinstance(pattern, str) else query_text(pattern)
        glob = query_text(glob) if glob else None
        compiled = grep.compile_pattern(pattern, is_regex=is_regex, ignore_case=ignore_case)
        fragment = "" if is_regex or ignore_case else pattern
        findings = Findings()
        for scope in options.scopes if pattern or glob else ():
            self._collect(findings, scope, lambda cache: grep.grep(cache, compiled, fragment, glob, options))
        return findings

    def similar(self, page: Page, options: SearchOptions) -> list[Hit]:
        wider = options.model_copy(update={"types": ["fact"], "limit": options.limit + 1})
        found = self._ranked(Request(query_text(page.summary), wider), with_meaning=True).found
        others = [entry for entry in found if entry.hit.slug != page.slug]
        return [entry.hit for entry in others if max(entry.coverage, entry.cosine) >= _SIMILAR][
            : options.limit
        ]

    def recent(self, options: SearchOptions) -> Findings:
        with self.database.reading(options.scopes[0]) as tx:
            newest = Listing(order="newest", limit=options.limit // 8)
            kinds = ("decision", "preference", "action_item")
            versions = [
                version for kind in kinds for version in list_versions(tx, PageFilter(kind=kind), newest)
            ]
            versions += list_versions(tx, PageFilter(kind="fact"), replace(newest, limit=options.limit))
            return Findings(
                [Found(hits.as_hit(page, 1.0)) for page in views.to_pages(tx, versions)],
                jobs.pending_turns(tx),
            )

    def _collect(self, findings: Findings, scope: Scope, find: Callable[[PassageCache], list[Found]]) -> None:
        with self.caches.reading(scope) as cache:
            findings.found += find(cache)
            findings.pending += jobs.pending_turns(cache.tx)

    def _exact_slug(self, text: str, options: SearchOptions) -> Findings | None:
        link = re.fullmatch(r"\[\[([^\[\]|]+?)(?:\|[^\[\]]*)?\]\]", text)
        slug = link[1].strip() if link else text
        for scope in options.scopes if len(slug) < 600 else ():
            with self.database.reading(scope) as tx:
                chain = pages.history(tx, slug) or (pages.history(tx, slug.partition("#")[0]) if link else [])
                if not chain and slug.startswith(f"{TURN_WING}/") and (turn := views.find_page(tx, slug)):
                    is_wanted = turn.status == "current" or options.include_superseded
                    return Findings(
                        [Found(hits.as_hit(turn, 1.0))] if is_wanted else [], jobs.pending_turns(tx)
                    )
                if not chain and "/" in slug and (entity := resolving.at_slug(tx, slug)):
                    page = compiling.page_of(tx, entity, options.as_of)
                    return Findings([Found(hits.as_hit(page, 1.0))], jobs.pending_turns(tx))
            if chain:
                findings = Findings()
                self._collect(findings, scope, partial(_versions_of, slug=chain[0].slug, options=options))
                if findings.found or link:
                    return findings
        return None

    def _ranked(self, request: Request, *, with_meaning: bool) -> Findings:
        findings, options = Findings(), request.options
        count = max(options.limit, _RERANKED) if options.rerank else options.limit
        for scope in options.scopes if request.text else ():
            try:
                meaning = self._meaning(scope, request, findings) if with_meaning else None
                self._rank_in(scope, replace(request, meaning=meaning), count, findings)
            except (ModelError, StorageError) as error:
                if not with_meaning:
                    raise
                findings.warnings.append(f"Keyword results only. {error}")
                self._rank_in(scope, replace(request, use_keywords=True), count, findings)
            self.index.repair_if_lagging(scope)
        findings.found.sort(key=lambda entry: -entry.hit.score)
        if options.rerank and findings.found:
            self._rerank(request.text, findings)
        return findings

    def _rank_in(self, scope: Scope, request: Request, count: int, findings: Findings) -> None:
        def find(cache: PassageCache) -> list[Found]:
            ranked = rank(cache, request, self.index.nearest, 2 * count + 5)
            found = hits.hydrate(cache.tx, ranked, count)
            if not (wings := entity_hits.wings_asked_for(request.options)):
                return found
            of_facts = request.options.model_copy(update={"wing": None, "types": ["fact"]})
            most = max(count, entity_hits.FACTS_READ)
            ranked = rank(
                cache, replace(request, options=of_facts, subject_wings=wings), self.index.nearest, most
            )
            return found + entity_hits.from_facts(
                cache.tx, request.text, hits.hydrate(cache.tx, ranked, most), wings, request.options
            )

        with self.database.computing(scope):
            self._collect(findings, scope, find)

    def _meaning(self, scope: Scope, request: Request, findings: Findings) -> Meaning | None:
        with self.caches.reading(scope) as cache:
            # A speaker's name would draw the vector to every turn that greets them.
            state, (_, topic) = cache.tx.namespace, wording.speakers_and_topic(cache, request.text)
            unembedded = self.index.unembedded(cache)
        extras = [(getattr(request.options, name), share) for name, share in weights.AGENT_VECTORS.items()]
        if not request.use_keywords or re.search(r"\w", topic):  # The vector of bare symbols is noise.
            extras.insert(0, (topic, 1.0))
        if not state.passage_count or not (given := [(text, share) for text, share in extras if text]):
            return None
        texts, shares = zip(*given, strict=True)
        vectors = self.index.embed_query(cache, texts, unembedded)
        if not unembedded and (waiting := cache.size - cache.embedded_count):
            findings.warnings.append(f"{waiting:,} {AWAITING_VECTORS}")
        return Meaning(vectors, np.array([share / sum(shares) for share in shares], np.float32))

    def _rerank(self, text: str, findings: Findings) -> None:
        """The cross-encoder sees one passage and none of its context, so it gets half the say."""
        top = findings.found[:_RERANKED]
        passages = [f"{entry.hit.title}: {entry.hit.summary}" for entry in top]
        try:
            scores = np.array(embedders.rerank_scores(self.settings.rerank_model, text, passages))
        except ModelError as error:
            findings.warnings.append(f"Not reranked. {error}")
            return
        before = np.log([max(entry.hit.score, 1e-6) for entry in top]) / weights.SCORE_DECAY
        bonuses = (scores - scores.min()) / (scores.std() or 1) * (float(before.std()) or 1.0)
        for at in range(1, len(top)):
            bonuses[at] = bonuses[at - 1] if top[at].follows else bonuses[at]
        best, highest = top[0].hit.score, float((before + bonuses).max())
        for entry, total, bonus in zip(top, before + bonuses, bonuses, strict=True):
            if entry.hit.explain is not None:
                entry.hit.explain["rerank"] = round(float(bonus), 4)
            calibration.rescore(entry.hit, best * calibration.trailing(highest - total))
        for entry in findings.found[_RERANKED:]:  # Those that weren't read stay below those that were.
            calibration.rescore(entry.hit, entry.hit.score * calibration.trailing(highest - before[0]))
        findings.found.sort(key=lambda entry: -entry.hit.score)


def _versions_of(cache: PassageCache, slug: str, options: SearchOptions) -> list[Found]:
    allowed = set(cache.owner_id[filters.listable(cache, options) & (cache.type != Type.TURN)].tolist())
    versions = [version for version in reversed(pages.history(cache.tx, slug)) if version.id in allowed]
    versions.sort(key=lambda version: version.status != "current")
    explain = {"slug": 1.0} if options.explain else None
    return [
        Found(hits.as_hit(page, 1.0, explain=explain))
        for page in views.to_pages(cache.tx, versions[: options.limit])
    ]


def _side_by_side(rankings: list[list[Found]]) -> list[Found]:
    """The union of the lists, by reciprocal rank, scaled to the best score in any of them."""
    best = min(1, max((entry.hit.score for ranking in rankings for entry in ranking), default=0))
    merged: dict[tuple[str | None, str, int], Found] = {}
    for ranking in rankings:
        for place, entry in enumerate(ranking, 1):
            key, share = (
                (entry.hit.namespace, entry.hit.slug, entry.hit.version),
                1 / (weights.RRF_OFFSET + place),
            )
            earlier = merged[key].hit.score if key in merged else 0
            merged.setdefault(key, entry).hit.score = round(earlier + share, 6)
    found = sorted(merged.values(), key=lambda entry: -entry.hit.score)
    scale = best / found[0].hit.score if found else 1
    for entry in found:
        calibration.rescore(entry.hit, entry.hit.score * scale)
    return hits.without_repeated_turns(found)
