"""Holds this process's leases on jobs, and frees those of processes that have died."""

import threading
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from erstwhile.core.errors import StorageError
from erstwhile.core.times import SECOND
from erstwhile.store import jobs
from erstwhile.store.database import Database
from erstwhile.store.holders import has_died, new_holder
from erstwhile.store.jobs import Job, Wanted


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: set[str] = set()
        self._last_served = 0
        self._closed = threading.Event()

    def __enter__(self) -> "Leases":
        threading.Thread(target=self._keep_alive, daemon=True, name="erstwhile-leases").start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        with suppress(StorageError):  # They run out by themselves.
            self._release(list(self._held))

    def take(self, wanted: Wanted, passed_over: Collection[str]) -> Job | None:
        lease = new_holder()
        self._held.add(lease)
        with self._database.transaction(write=True) as connection:
            next_outside = partial(jobs.lease_next, connection, wanted, lease, self._last_served)
            # Two workers in one namespace may have to repeat a model call, so that is the last choice.
            others = {name for held, name in jobs.live_leases(connection).items() if held not in self._held}
            job = (next_outside({*passed_over, *others}) if others else None) or next_outside(passed_over)
        if job is None:
            self._held.discard(lease)
        else:
            self._last_served = job.namespace_id
        return job

    def done(self, job: Job, *, release: bool) -> None:
        if release:
            self._release([job.lease])
        self._held.discard(job.lease)

    def free_abandoned(self) -> bool:
        """Returns whether there were any leases. Freeing a live one would waste a call but corrupt nothing."""
        with self._database.transaction() as connection:
            live = jobs.live_leases(connection)
        self._release([lease for lease in live if has_died(lease)])
        return bool(live)

    def _release(self, leases: list[str]) -> None:
        for lease in leases:
            with self._database.transaction(write=True) as connection:
                jobs.release(connection, lease)

    def _keep_alive(self) -> None:
        while not self._closed.wait(jobs.LEASE / SECOND / 4):
            with suppress(StorageError), self._database.transaction(write=True) as connection:
                jobs.renew(connection, list(self._held))
