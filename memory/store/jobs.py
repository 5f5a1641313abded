"""The extraction queue: ranges of turns, leased to one worker at a time."""

from dataclasses import dataclass, replace

import sqlalchemy as sa

from erstwhile.core.models.processing import Failure
from erstwhile.core.scope import Scope
from erstwhile.core.times import SECOND, now
from erstwhile.store.database import Tx, own
from erstwhile.store.tables import JobRow, NamespaceRow
from erstwhile.store.turns import SESSIONS, StoredTurn

JOBS = JobRow.__table__
_NAMESPACES = NamespaceRow.__table__

SET_ASIDE_AFTER = 5
LEASE = 20 * SECOND
_BACKOFF = 15 * SECOND


@dataclass(frozen=True)
class Job:
    id: int
    session_id: int
    start: int
    stop: int
    attempts: int
    lease: str
    scope: Scope


@dataclass(frozen=True)
class Wanted:
    """Which jobs a run takes. It tries each at most once, so those that failed since it began are left."""

    began: int
    scope: Scope | None = None
    only_due: bool = False
    with_set_aside: bool = True

    def condition(self) -> sa.ColumnElement[bool]:
        conditions = [JOBS.c.failed_at < self.began]
        if self.scope:
            conditions.append(_NAMESPACES.c.name == self.scope.name)
        if self.only_due:
            conditions.append(JOBS.c.due_at <= now())
        else:
            conditions.append(JOBS.c.queued_at <= self.began)  # Or a busy store would never let the run end.
        if not self.with_set_aside:
            conditions.append(JOBS.c.attempts < SET_ASIDE_AFTER)
        return sa.and_(*conditions)


_DEADLINE = JOBS.c.queued_at + sa.bindparam("max_wait", type_=sa.BigInteger)
_DUE = sa.bindparam("due", type_=sa.BigInteger)
_EXTEND = (
    sa.update(JOBS)
    .where(own(JOBS), JOBS.c.session_id == sa.bindparam("session"), JOBS.c.stop == sa.bindparam("first"))
    .where(JOBS.c.lease.is_(None), JOBS.c.attempts == 0)
    .values(stop=sa.bindparam("end"), due_at=sa.case((_DEADLINE < _DUE, _DEADLINE), else_=_DUE))
)
_TURN_COUNT = sa.func.coalesce(sa.func.sum(JOBS.c.stop - JOBS.c.start), 0)
_PENDING = sa.select(_TURN_COUNT).where(own(JOBS))


def enqueue(tx: Tx, first: StoredTurn, stop: int, debounce: float = 0, max_wait: float = 0) -> None:
    """Queues the turns from `first` up to `stop`, joining them to a job that is still waiting."""
    due, longest = now() + int(min(debounce, max_wait) * SECOND), int(max_wait * SECOND)
    joined = tx.run(
        _EXTEND, session=first.session_id, first=first.position, end=stop, due=due, max_wait=longest
    )
    if not joined.rowcount:
        _add(tx, first, stop, queued_at=now(), due_at=due)


def _add(tx: Tx, first: StoredTurn, stop: int, queued_at: int, due_at: int) -> None:
    place = {"session_id": first.session_id, "start": first.position, "stop": stop, "said_at": first.said_at}
    tx.add(JOBS, **place, queued_at=queued_at, due_at=due_at, attempts=0, failed_at=0, leased_until=0)


def make_due(tx: Tx, session_id: int) -> None:
    waiting = sa.update(JOBS).where(own(JOBS), JOBS.c.session_id == session_id, JOBS.c.attempts == 0)
    tx.run(waiting.values(due_at=now()))


def drop_session(tx: Tx, session_id: int) -> None:
    tx.run(sa.delete(JOBS).where(own(JOBS), JOBS.c.session_id == session_id))


def lease_next(connection: sa.Connection, wanted: Wanted, lease: str) -> Job | None:
    """The job said earliest. A session's jobs go in order, but one that has failed holds up no other."""
    earlier = JOBS.alias()
    held_up = sa.exists().where(
        earlier.c.session_id == JOBS.c.session_id,
        earlier.c.start < JOBS.c.start,
        sa.or_(earlier.c.attempts == 0, earlier.c.leased_until > now()),
    )
    statement = (
        sa.select(
            JOBS.c.id, JOBS.c.session_id, JOBS.c.start, JOBS.c.stop, JOBS.c.attempts, _NAMESPACES.c.name
        )
        .join(_NAMESPACES)
        .where(wanted.condition(), JOBS.c.leased_until <= now(), ~held_up)
        .order_by(JOBS.c.said_at, JOBS.c.id)
        .limit(1)
        .with_for_update(of=JOBS, skip_locked=True)
    )
    if not (row := connection.execute(statement).first()):
        return None
    connection.execute(
        sa.update(JOBS).where(JOBS.c.id == row[0]).values(lease=lease, leased_until=now() + LEASE)
    )
    return Job(row[0], row[1], row[2], row[3], row[4], lease, Scope(row[5]))


def remaining_turns(connection: sa.Connection, wanted: Wanted) -> int:
    statement = sa.select(_TURN_COUNT).select_from(JOBS.join(_NAMESPACES)).where(wanted.condition())
    return int(connection.execute(statement).scalar_one())


def live_leases(connection: sa.Connection) -> list[str]:
    held = sa.select(JOBS.c.lease).where(JOBS.c.lease > "", JOBS.c.leased_until > now())
    return list(connection.execute(held).scalars())


def renew(connection: sa.Connection, leases: list[str]) -> None:
    for lease in leases:  # One row a statement, skipping any that is being finished, so nothing deadlocks.
        free = sa.select(JOBS.c.id).where(JOBS.c.lease == lease).with_for_update(skip_locked=True)
        connection.execute(sa.update(JOBS).where(JOBS.c.id.in_(free)).values(leased_until=now() + LEASE))


def release(connection: sa.Connection, lease: str) -> None:
    connection.execute(sa.update(JOBS).where(JOBS.c.lease == lease).values(lease=None, leased_until=0))


def _held(job: Job) -> sa.ColumnElement[bool]:
    return sa.and_(own(JOBS), JOBS.c.id == job.id, JOBS.c.lease == job.lease)


def split(tx: Tx, job: Job, rest: StoredTurn) -> Job:
    """Ends the job before `rest` and queues the remainder as a job of its own."""
    statement = sa.update(JOBS).where(_held(job)).values(stop=rest.position)
    if row := tx.run(statement.returning(JOBS.c.queued_at, JOBS.c.due_at)).first():
        _add(tx, rest, job.stop, queued_at=row[0], due_at=row[1])
    return replace(job, stop=rest.position)


def finish(tx: Tx, job: Job) -> bool:
    """False if the lease was lost, and then the caller must write nothing."""
    return bool(tx.run(sa.delete(JOBS).where(_held(job))).rowcount)


def fail(tx: Tx, job: Job, error: str, wait_seconds: float) -> None:
    wait = max(_BACKOFF * 4 ** min(job.attempts, SET_ASIDE_AFTER), int(wait_seconds * SECOND))
    outcome = {"attempts": job.attempts + 1, "error": error, "failed_at": now(), "due_at": now() + wait}
    tx.run(sa.update(JOBS).where(_held(job)).values(**outcome, lease=None, leased_until=0))


def pending_turns(tx: Tx) -> int:
    return int(tx.run(_PENDING).scalar_one())


def backlog(connection: sa.Connection, scope: Scope | None) -> tuple[int, float, list[Failure]]:
    """Turns waiting, the seconds that the oldest due job has waited, and the jobs that have failed."""
    named = _NAMESPACES.c.name == scope.name if scope else sa.true()
    active_due = sa.case((JOBS.c.attempts < SET_ASIDE_AFTER, JOBS.c.due_at))
    totals = sa.select(_TURN_COUNT, sa.func.min(active_due)).select_from(JOBS.join(_NAMESPACES)).where(named)
    turns, oldest = connection.execute(totals).one()
    failed = (
        sa.select(
            _NAMESPACES.c.name, SESSIONS.c.name, JOBS.c.stop - JOBS.c.start, JOBS.c.attempts, JOBS.c.error
        )
        .select_from(JOBS.join(_NAMESPACES).join(SESSIONS, SESSIONS.c.id == JOBS.c.session_id))
        .where(named, JOBS.c.attempts > 0)
        .order_by(JOBS.c.failed_at.desc())
    )
    failures = [
        Failure(
            namespace=Scope(namespace).public_name,
            session_id=session,
            turns=count,
            attempts=attempts,
            error=error,
            set_aside=attempts >= SET_ASIDE_AFTER,
        )
        for namespace, session, count, attempts, error in connection.execute(failed)
    ]
    return int(turns), max(0, now() - (oldest or now())) / SECOND, failures


def queued_ranges(tx: Tx, session_id: int) -> list[tuple[int, int]]:
    statement = sa.select(JOBS.c.start, JOBS.c.stop).where(own(JOBS), JOBS.c.session_id == session_id)
    return [(start, stop) for start, stop in tx.run(statement.order_by(JOBS.c.start))]
