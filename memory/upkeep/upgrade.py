"""Derives what a migration's SQL can't, for a namespace that was stored in format 1."""

from erstwhile.core.times import now
from erstwhile.history import outdated_words
from erstwhile.history.importance import importance_of
from erstwhile.index.indexing import add_tones
from erstwhile.store import pages, passages, turns
from erstwhile.store.database import Tx


def finish_upgrade(tx: Tx) -> None:
    if not tx.namespace.needs_upgrade:  # Another process came first.
        return
    for version in pages.all_versions(tx):
        if version.type == "fact":
            version.importance = importance_of(version.content)
            version.valid_from = min(version.valid_from, version.placed_at)
            version.said_at = min(version.said_at, max(version.placed_at, now()))
            version.valid_to = version.ended_at
            pages.save_fields(tx, version, "importance", "valid_from", "said_at", "valid_to")
        passages.follow_version(tx, version)
    add_tones(tx)
    outdated_words.refresh_turns(tx, turns.dated_in_the_future(tx))
    outdated_words.refresh_everything(tx)
    tx.namespace.needs_upgrade = False
