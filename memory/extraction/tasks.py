"""Cuts a long job to one window, or packs short ones into it."""

from dataclasses import dataclass, replace

from erstwhile.core.scope import Scope
from erstwhile.extraction import windows
from erstwhile.store import jobs, turns
from erstwhile.store.database import Database
from erstwhile.store.jobs import Job, Wanted
from erstwhile.store.namespace_state import NamespaceState
from erstwhile.store.turns import StoredTurn

_MOST_PACKED = 40
_SMALLEST_WINDOW = 750


@dataclass(frozen=True)
class Task:
    """The jobs of one window, under one lease. `turns` opens with those before the first job's."""

    jobs: list[Job]
    namespace: NamespaceState
    turns: list[StoredTurn]
    first_new: int

    @property
    def scope(self) -> Scope:
        return self.jobs[0].scope

    @property
    def new_turns(self) -> list[StoredTurn]:
        return self.turns[self.first_new :]

    def unpacked(self) -> list["Task"]:
        return [
            replace(
                self,
                jobs=[job],
                turns=[turn for turn in self.turns if turn.session_id == job.session_id],
                first_new=self.first_new if job is self.jobs[0] else 0,
            )
            for job in self.jobs
        ]


def prepare(database: Database, job: Job, most_tokens: int, packing: Wanted | None) -> Task:
    # A request that keeps timing out may be too much for this model.
    most_tokens = max(most_tokens >> max(0, min(job.outages - 1, 3)), min(most_tokens, _SMALLEST_WINDOW))
    with database.reading(job.scope) as tx:
        stop = min(job.stop, job.start + windows.MOST_TURNS + 1)
        near, state = turns.turn_range(tx, job.session_id, job.start - windows.LOOK_BACK, stop), tx.namespace
    first_new = sum(turn.position < job.start for turn in near)
    end = first_new + windows.turns_that_fit(near[first_new:], most_tokens)
    if end < len(near):
        with database.bookkeeping(job.scope) as tx:
            return Task([jobs.split(tx, job, near[end])], state, near[:end], first_new)
    task = Task([job], state, near, first_new)
    return _packed(database, task, most_tokens, packing) if packing and job.is_untroubled else task


def _packed(database: Database, task: Task, most_tokens: int, wanted: Wanted) -> Task:
    """With the namespace's next sessions, for as long as they fit whole."""
    room, places = most_tokens - windows.tokens_of(task.new_turns), windows.MOST_TURNS - len(task.new_turns)
    offered: dict[Job, list[StoredTurn]] = {}
    with database.reading(task.scope) as tx:
        for job in jobs.next_openings(tx, wanted, task.jobs[0], _MOST_PACKED):
            spoken = turns.turn_range(tx, job.session_id, 0, job.stop) if job.stop <= places else []
            room, places = room - windows.tokens_of(spoken), places - job.stop
            if room < 0 or places < 0:
                break
            offered[job] = spoken
    if not offered:
        return task
    with database.bookkeeping(task.scope) as tx:
        taken = jobs.lease_these(tx, list(offered))
    return replace(
        task, jobs=[*task.jobs, *taken], turns=task.turns + [turn for job in taken for turn in offered[job]]
    )
