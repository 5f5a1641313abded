"""Finds facts that have no source, or whose quote is not in its turn."""

from collections.abc import Iterator
from functools import partial

from erstwhile.language.quoting import find_quote
from erstwhile.store import erasure, pages, turns
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Cite
from erstwhile.store.pages import Version
from erstwhile.upkeep.checks import Fault


def faults_of_quotes(tx: Tx) -> Iterator[Fault]:
    facts = {version.id: version for version in pages.all_versions(tx) if version.type == "fact"}
    cites = pages.cites_of(tx, facts)
    cited = turns.turns_by_id(tx, {cite.turn_id for cite in cites if cite.turn_id})
    for cite in cites:
        content = cited[cite.turn_id].content if cite.turn_id in cited else ""
        if cite.turn_id and cite.quote not in content:
            message = f"A quote of {facts[cite.version_id].reference} is not in the turn that it cites."
            yield message, partial(_mend_quote, cite, content)
    for version_id in facts.keys() - {cite.version_id for cite in cites}:
        yield (f"{facts[version_id].reference} has no source.", partial(_mark_unsourced, facts[version_id]))


def _mend_quote(cite: Cite, content: str, tx: Tx) -> None:
    """The fact is kept, but no longer claims a source that doesn't bear it out."""
    if found := find_quote(cite.quote, content):
        erasure.rewrite_cite(tx, cite.id, quote=found)
    else:
        erasure.rewrite_cite(
            tx, cite.id, turn_id=None, label="unchecked: not found in the turn that it cited"
        )


def _mark_unsourced(fact: Version, tx: Tx) -> None:
    pages.add_cites(
        tx, fact.id, [Cite(quote=fact.content, said_at=fact.said_at, label="unchecked: its source was lost")]
    )
