"""Namespaces: which names are allowed, and which of them a call may touch."""

import unicodedata
from dataclasses import dataclass

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError

GLOBAL = "@global"


@dataclass(frozen=True)
class Scope:
    """One checked namespace. The store opens no transaction on anyone's data without one."""

    name: str

    @classmethod
    def of(cls, namespace: str | None) -> "Scope":
        if namespace is None or namespace == GLOBAL:
            return cls(GLOBAL)
        check_name("namespace", namespace, limits.NAME_CHARS)
        if namespace.startswith("@"):
            raise InvalidInputError(f"A namespace can't start with '@', which is reserved for {GLOBAL}.")
        if not unicodedata.is_normalized("NFC", namespace):
            raise InvalidInputError(f"The namespace {namespace!r} must be in Unicode's composed form (NFC).")
        return cls(namespace)

    @property
    def public_name(self) -> str | None:
        return None if self.name == GLOBAL else self.name

    def __str__(self) -> str:
        return "the global namespace" if self.name == GLOBAL else f"namespace {self.name!r}"


def check_name(what: str, name: object, most: int = limits.ID_CHARS) -> str:
    """Names are compared exactly and never tidied, since tidying could merge two clients' data."""
    if not isinstance(name, str):
        raise InvalidInputError(f"The {what} must be a string, not {type(name).__name__}.")
    if not name.strip():
        raise InvalidInputError(f"The {what} is empty.")
    limits.check_length(f"The {what}", name, most)
    if name != name.strip() or not name.isprintable():
        raise InvalidInputError(f"The {what} {name!r} has invisible characters or spaces around it.")
    return name
