"""Who may touch which namespace. REST, MCP and the page all ask here."""

from dataclasses import dataclass
from typing import Any

from erstwhile.core.errors import AccessError
from erstwhile.core.scope import GLOBAL, Scope
from erstwhile.facade import Memory


@dataclass(frozen=True)
class Access:
    bound_to: str | None = None  # None may name any namespace.
    read_only: bool = False
    client: str = ""

    @classmethod
    def of(cls, memory: Memory, secret: str | None, pinned: str | None) -> "Access":
        if not (key := memory.check_key(secret)):
            return cls(pinned)
        if pinned not in (None, key.namespace):
            raise AccessError("This key is for another namespace than the one served here.")
        return cls(key.namespace, key.read_only, key.id)

    def reading(self, namespace: str | None, include_global: bool = False) -> str | None:
        """The namespace to use. Naming none means the bound one."""
        if self.bound_to is None:
            return namespace
        if namespace not in (None, self.bound_to) or (include_global and self.bound_to != GLOBAL):
            raise AccessError(f"Access here is limited to {Scope(self.bound_to)}.")
        return self.bound_to

    def searching(self, options: dict[str, Any]) -> dict[str, Any]:
        """A search's options, with the namespace to use."""
        return options | {"namespace": self.reading(options["namespace"], options["include_global"])}

    def writing(self, namespace: str | None) -> str | None:
        if self.read_only:
            raise AccessError("This key is read-only.")
        return self.reading(namespace)
