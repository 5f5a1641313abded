"""The extraction queue: ranges of turns, leased to one worker at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from erstwhile.core.models.processing import Failure
from erstwhile.core.scope import Scope
from erstwhile.core.times import SECOND, from_micros, now
from erstwhile.store import spending
from erstwhile.store.database import Tx, own
from erstwhile.store.tables import JobRow, NamespaceRow
from erstwhile.store.turns import SESSIONS, TURNS, StoredTurn

JOBS = JobRow.__table__
_NAMESPACES = NamespaceRow.__table__

SET_ASIDE_AFTER = 5
LEASE = 20 * SECOND
_BACKOFF = 15 * SECOND
_LONGEST_OUTAGE_WAIT = 300 * SECOND
_PATIENCE = 3  # After this many outages a job may be their cause, and no longer holds up or joins others.


@dataclass(frozen=True)
class Job:
    id: int
    namespace_id: int
    session_id: int
    start: int
    stop: int
    attempts: int
    outages: int
    lease: str
    scope: Scope

    @property
    def is_untroubled(self) -> bool:
        return self.attempts == 0 and self.outages < _PATIENCE


@dataclass(frozen=True)
class Wanted:
    """Which jobs a run takes. It tries each at most once, so those that failed since it began are left."""

    began: int
    scope: Scope | None = None
    only_due: bool = False
    with_set_aside: bool = True
    spends_tokens: bool = False

    def condition(self) -> sa.ColumnElement[bool]:
        # A time in the future shows that the clock has been set back, and holds nothing up.
        conditions = [sa.or_(JOBS.c.failed_at < self.began, JOBS.c.failed_at > now())]
        # Without a bound on what was queued, a busy store would never let the run end.
        is_ready = JOBS.c.due_at <= now() if self.only_due else JOBS.c.queued_at <= self.began
        conditions.append(sa.or_(is_ready, JOBS.c.queued_at > now()))
        if self.scope:
            conditions.append(_NAMESPACES.c.name == self.scope.name)
        if not self.with_set_aside:
            conditions.append(JOBS.c.attempts < SET_ASIDE_AFTER)
        if self.spends_tokens:
            conditions.append(spending.is_within_cap())
        return sa.and_(*conditions)


_DEADLINE = JOBS.c.queued_at + sa.bindparam("max_wait", type_=sa.BigInteger)
_DUE = sa.bindparam("due", type_=sa.BigInteger)
_EXTEND = (
    sa.update(JOBS)
    .where(own(JOBS), JOBS.c.session_id == sa.bindparam("session"), JOBS.c.stop == sa.bindparam("first"))
    .where(JOBS.c.lease.is_(None), JOBS.c.error.is_(None))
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


def enqueue_all(tx: Tx, ranges: Sequence[tuple[StoredTurn, int, float, float]]) -> None:
    """`enqueue` for each. Those that open a session have no job to join, and go in together."""
    tx.add_all(
        JOBS,
        [
            _row(first, stop, queued_at=now(), due_at=now() + int(min(waits) * SECOND))
            for first, stop, *waits in ranges
            if not first.position
        ],
    )
    for each in ranges:
        if each[0].position:
            enqueue(tx, *each)


def _add(tx: Tx, first: StoredTurn, stop: int, **state: object) -> None:
    tx.add(JOBS, **_row(first, stop, **state))


def _row(first: StoredTurn, stop: int, **state: object) -> dict[str, object]:
    place = {
        "session_id": first.session_id,
        "start": first.position,
        "stop": stop,
        "said_at": first.ordered_at,
    }
    return {**place, "attempts": 0, "outages": 0, "failed_at": 0, "leased_until": 0, **state}


def set_aside(tx: Tx, turn: StoredTurn, error: str) -> None:
    """For a turn that would fail the same way again. `process` still retries it."""
    times = {"queued_at": now(), "due_at": now(), "failed_at": now()}
    _add(tx, turn, turn.position + 1, attempts=SET_ASIDE_AFTER, error=error, **times)


def make_due(tx: Tx, session_id: int) -> None:
    waiting = sa.update(JOBS).where(own(JOBS), JOBS.c.session_id == session_id, JOBS.c.error.is_(None))
    tx.run(waiting.values(due_at=now()))


_JOB_COLUMNS = [
    JOBS.c[name] for name in ("id", "namespace_id", "session_id", "start", "stop", "attempts", "outages")
]


def _is_untroubled(jobs: sa.FromClause) -> sa.ColumnElement[bool]:
    return sa.and_(jobs.c.attempts == 0, jobs.c.outages < _PATIENCE)


def lease_next(
    connection: sa.Connection, wanted: Wanted, lease: str, last_served: int, passed_over: Collection[str]
) -> Job | None:
    """The job said earliest, in the next namespace after the one last served that has any.

    A session's jobs go in order, but one that has failed holds up no other.
    """
    other = JOBS.alias()
    held_up = sa.exists().where(
        other.c.session_id == JOBS.c.session_id,
        other.c.start < JOBS.c.start,
        sa.or_(_is_untroubled(other), other.c.leased_until > now()),
    )
    # A namespace with a cap runs one window at a time, so that it overshoots by one at most.
    is_busy = sa.exists().where(other.c.namespace_id == JOBS.c.namespace_id, other.c.leased_until > now())
    statement = (
        sa.select(*_JOB_COLUMNS, _NAMESPACES.c.name)
        .join(_NAMESPACES)
        .where(wanted.condition(), JOBS.c.leased_until <= now(), ~held_up)
        .where(sa.or_(_NAMESPACES.c.daily_tokens.is_(None), ~is_busy))
        .where(_NAMESPACES.c.name.not_in(passed_over))
        .order_by(JOBS.c.namespace_id, JOBS.c.said_at, JOBS.c.id)
        .limit(1)
        .with_for_update(of=JOBS, skip_locked=True)
    )
    following = connection.execute(statement.where(JOBS.c.namespace_id > last_served)).first()
    if not (row := following or connection.execute(statement).first()):
        return None
    connection.execute(
        sa.update(JOBS).where(JOBS.c.id == row.id).values(lease=lease, leased_until=now() + LEASE)
    )
    return Job(**dict(zip(row._fields[:-1], row, strict=False)), lease=lease, scope=Scope(row.name))


def next_openings(tx: Tx, wanted: Wanted, beside: Job, limit: int) -> list[Job]:
    """The next waiting jobs that begin a session, as they would be under the same lease."""
    statement = (
        sa.select(*_JOB_COLUMNS)
        .join(_NAMESPACES)
        .where(own(JOBS), wanted.condition(), JOBS.c.leased_until <= now(), JOBS.c.start == 0)
        .where(_is_untroubled(JOBS), JOBS.c.session_id != beside.session_id)
        .order_by(JOBS.c.said_at, JOBS.c.id)
    )
    return [replace(beside, **row._asdict()) for row in tx.run(statement.limit(limit))]


def lease_these(tx: Tx, offered: Sequence[Job]) -> list[Job]:
    """Those that no other worker has taken, and that haven't grown, in the meantime."""
    taken = []
    for job in offered:
        free = sa.select(JOBS.c.id).where(
            JOBS.c.id == job.id, JOBS.c.stop == job.stop, JOBS.c.leased_until <= now()
        )
        lease = sa.update(JOBS).where(own(JOBS), JOBS.c.id.in_(free.with_for_update(skip_locked=True)))
        if tx.run(lease.values(lease=job.lease, leased_until=now() + LEASE)).rowcount:
            taken.append(job)
    return taken


def remaining_turns(connection: sa.Connection, wanted: Wanted) -> int:
    statement = sa.select(_TURN_COUNT).select_from(JOBS.join(_NAMESPACES)).where(wanted.condition())
    return int(connection.execute(statement).scalar_one())


def live_leases(connection: sa.Connection) -> dict[str, str]:
    """Each with the name of its namespace."""
    held = sa.select(JOBS.c.lease, _NAMESPACES.c.name).join(_NAMESPACES)
    rows = connection.execute(held.where(JOBS.c.lease > "", JOBS.c.leased_until > now()))
    return {row.lease: row.name for row in rows}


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


def finish(tx: Tx, held: Sequence[Job]) -> bool:
    """False if a lease was lost, and then the caller must write nothing."""
    mine = sa.and_(own(JOBS), JOBS.c.id.in_([job.id for job in held]), JOBS.c.lease == held[0].lease)
    if len(tx.run(sa.select(JOBS.c.id).where(mine).with_for_update()).all()) < len(held):
        return False
    tx.run(sa.delete(JOBS).where(mine))
    return True


def fail(tx: Tx, job: Job, error: str, wait_seconds: float, *, is_outage: bool) -> None:
    """An outage isn't the job's fault, so it never brings the job nearer to being set aside."""
    if is_outage:
        count, wait = (
            {"outages": job.outages + 1},
            min(_BACKOFF * 2 ** min(job.outages, 10), _LONGEST_OUTAGE_WAIT),
        )
    else:
        count, wait = {"attempts": job.attempts + 1}, _BACKOFF * 4 ** min(job.attempts, SET_ASIDE_AFTER)
    times = {"failed_at": now(), "due_at": now() + max(wait, int(wait_seconds * SECOND)), "leased_until": 0}
    tx.run(sa.update(JOBS).where(_held(job)).values(**count, **times, error=error, lease=None))


def pending_turns(tx: Tx) -> int:
    return int(tx.run(_PENDING).scalar_one())


def backlog(connection: sa.Connection, scope: Scope | None) -> tuple[int, float, list[Failure]]:
    """Turns waiting, the seconds that the oldest due job has waited, and the jobs that have failed."""
    named = _NAMESPACES.c.name == scope.name if scope else sa.true()
    active_due = sa.case(
        (sa.and_(JOBS.c.attempts < SET_ASIDE_AFTER, spending.is_within_cap()), JOBS.c.due_at)
    )
    totals = sa.select(_TURN_COUNT, sa.func.min(active_due)).select_from(JOBS.join(_NAMESPACES)).where(named)
    turns, oldest = connection.execute(totals).one()
    failed = (
        sa.select(
            _NAMESPACES.c.name,
            SESSIONS.c.name,
            JOBS.c.stop - JOBS.c.start,
            JOBS.c.attempts,
            JOBS.c.outages,
            JOBS.c.error,
            JOBS.c.due_at,
        )
        .select_from(JOBS.join(_NAMESPACES).join(SESSIONS, SESSIONS.c.id == JOBS.c.session_id))
        .where(named, JOBS.c.error.is_not(None))
        .order_by(JOBS.c.failed_at.desc())
    )
    failures = [
        Failure(
            namespace=Scope(namespace).public_name,
            session_id=session,
            turns=count,
            attempts=attempts + outages,
            error=error,
            set_aside=attempts >= SET_ASIDE_AFTER,
            retry_at=None if attempts >= SET_ASIDE_AFTER else from_micros(due_at),
        )
        for namespace, session, count, attempts, outages, error, due_at in connection.execute(failed)
    ]
    return int(turns), max(0, now() - (oldest or now())) / SECOND, failures


def queued_ranges(tx: Tx, session_id: int) -> list[tuple[int, int]]:
    statement = sa.select(JOBS.c.start, JOBS.c.stop).where(own(JOBS), JOBS.c.session_id == session_id)
    return [(start, stop) for start, stop in tx.run(statement.order_by(JOBS.c.start))]


def is_queued(tx: Tx, turn_id: int) -> bool:
    holds_it = sa.and_(
        JOBS.c.session_id == TURNS.c.session_id,
        TURNS.c.position >= JOBS.c.start,
        TURNS.c.position < JOBS.c.stop,
    )
    statement = (
        sa.select(JOBS.c.id).select_from(TURNS.join(JOBS, holds_it)).where(own(TURNS), TURNS.c.id == turn_id)
    )
    return tx.run(statement.limit(1)).first() is not None


def waiting_for_budget(connection: sa.Connection, scope: Scope | None) -> list[str]:
    """The namespaces that have work queued and no tokens left today."""
    statement = sa.select(_NAMESPACES.c.name).where(
        _NAMESPACES.c.id.in_(sa.select(JOBS.c.namespace_id)), ~spending.is_within_cap()
    )
    return list(
        connection.execute(
            statement.where(_NAMESPACES.c.name == scope.name) if scope else statement
        ).scalars()
    )
