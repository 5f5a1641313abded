"""The keys that the server asks for."""

from erstwhile.core.models.upkeep import Key
from erstwhile.core.scope import Scope
from erstwhile.facade.base import Base, one_or_all
from erstwhile.store import keys


class Keys(Base):
    def create_key(self, *, namespace: str | None, read_only: bool = False) -> Key:
        """A key for one namespace on the server. Its `secret` is not stored, and can't be shown again."""
        with self._services.database.transaction(write=True) as connection:
            return keys.create(connection, Scope.of(namespace), read_only=read_only)

    def keys(self, *, namespace: str | None = None) -> list[Key]:
        with self._services.database.transaction() as connection:
            return keys.listed(connection, one_or_all(namespace))

    def revoke_key(self, key_id: str, *, namespace: str | None = None) -> None:
        with self._services.database.transaction(write=True) as connection:
            keys.revoke(connection, key_id, one_or_all(namespace))

    def check_key(self, secret: str | None) -> Key | None:
        """The key with this secret, or None while the store has no keys. Raises AccessError otherwise."""
        with self._services.database.transaction() as connection:
            return keys.check(connection, secret)
