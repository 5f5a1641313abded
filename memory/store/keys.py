"""Clients' keys. Only a hash is kept; a key is random enough to need no salt."""

import hashlib
import secrets

import sqlalchemy as sa

from erstwhile.core.errors import AccessError, NotFoundError
from erstwhile.core.models.upkeep import Key
from erstwhile.core.scope import Scope, check_name
from erstwhile.core.times import from_micros, now
from erstwhile.store.tables import KeyRow

_KEYS = KeyRow.__table__
_SELECT = sa.select(_KEYS.c.id, _KEYS.c.namespace, _KEYS.c.read_only, _KEYS.c.created_at, _KEYS.c.revoked)
_BY_HASH = _SELECT.where(_KEYS.c.secret_hash == sa.bindparam("hash"), ~_KEYS.c.revoked)
_ANY = sa.select(_KEYS.c.id).limit(1)


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _load(connection: sa.Connection, statement: sa.Executable, **values: str) -> list[Key]:
    return [
        Key(
            id=key_id,
            namespace=namespace,
            read_only=read_only,
            created_at=from_micros(created_at),
            revoked=revoked,
        )
        for key_id, namespace, read_only, created_at, revoked in connection.execute(statement, values)
    ]


def create(connection: sa.Connection, scope: Scope, *, read_only: bool) -> Key:
    secret = f"ewk_{secrets.token_urlsafe(32)}"
    row = {"id": secrets.token_hex(6), "namespace": scope.name, "read_only": read_only, "created_at": now()}
    connection.execute(_KEYS.insert(), row | {"secret_hash": _hash(secret), "revoked": False})
    return _load(connection, _BY_HASH, hash=_hash(secret))[0].model_copy(update={"secret": secret})


def listed(connection: sa.Connection, scope: Scope | None) -> list[Key]:
    named = _KEYS.c.namespace == scope.name if scope else sa.true()
    return _load(connection, _SELECT.where(named).order_by(_KEYS.c.created_at))


def revoke(connection: sa.Connection, key_id: str, scope: Scope | None) -> None:
    if check_name("key id", key_id) not in {key.id for key in listed(connection, scope)}:
        place = f" for {scope}" if scope else ""
        raise NotFoundError(f"There is no key with that id{place}. `erstwhile key list` shows the ids.")
    connection.execute(sa.update(_KEYS).where(_KEYS.c.id == key_id).values(revoked=True))


def check(connection: sa.Connection, secret: str | None) -> Key | None:
    """Revoked keys count as keys, so that revoking the last one doesn't throw the store open."""
    if secret and (found := _load(connection, _BY_HASH, hash=_hash(secret))):
        return found[0]
    if connection.execute(_ANY).first():
        raise AccessError("This needs a valid key, sent as 'Authorization: Bearer KEY'.")
    return None
