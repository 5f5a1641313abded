"""Finds versions whose status, end or successor is at odds with their chain."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from erstwhile.history import validity
from erstwhile.history.version_chains import Fate, VersionChains
from erstwhile.store import erasure, pages
from erstwhile.store.database import Tx
from erstwhile.store.pages import Version
from erstwhile.upkeep.checks import Fault


def faults_of_chains(tx: Tx) -> Iterator[Fault]:
    versions = {version.id: version for version in pages.all_versions(tx)}
    newest_current = {
        v.page_id: v for v in sorted(versions.values(), key=lambda v: v.placed_at) if v.status == "current"
    }
    ends: dict[int, int | None] = {}
    in_order = sorted(versions.values(), key=lambda v: (v.page_id, v.placed_at, v.number))
    for chain in (list(group) for _, group in groupby(in_order, lambda v: v.page_id)):
        ends |= validity.ends_of(
            chain, {id_: versions[id_] for v in chain if (id_ := v.successor_id or 0) in versions}
        )
    for version in versions.values():
        successor = versions.get(version.successor_id or 0)
        if version.status == "current" and newest_current[version.page_id] is not version:
            fault, successor = "is current beside a later version", newest_current[version.page_id]
        elif version.status == "current" and (
            version.valid_to != ends[version.id] or version.successor_id or version.ended_at is not None
        ):
            fault, successor = "is current, yet has an end that its words don't give", None
        elif version.status != "current" and (
            version.ended_at is None or version.valid_to is None or version.valid_to < version.valid_from
        ):
            fault = f"is {version.status}, yet has no proper end"
        elif version.successor_id and successor in (None, version):
            fault, successor = "names a successor that doesn't exist", None
        elif version.kind == "action_item" and version.state is None:
            mend = partial(erasure.rewrite_version, version_id=version.id, state="open")
            yield f"{version.reference} is an action item without a state.", mend
            continue
        else:
            continue
        yield (f"{version.reference} {fault}.", partial(_mend_version, version, successor))


def _mend_version(version: Version, successor: Version | None, tx: Tx) -> None:
    if version.status == "current" and not successor:
        VersionChains(tx).set_fate(version, Fate())
    else:
        ending = version.ending or ("withdrawn" if version.status == "retracted" else "replaced")
        VersionChains(tx).end(
            version, ending, successor.placed_at if successor else version.ended_at, successor
        )
