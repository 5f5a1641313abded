"""A namespace's own settings for extraction."""

from types import EllipsisType

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.processing import NamespaceSettings
from erstwhile.core.text import storable
from erstwhile.store.database import Tx


def configure(
    tx: Tx, instructions: str | EllipsisType | None, daily_tokens: int | EllipsisType | None
) -> NamespaceSettings:
    state = tx.namespace
    if instructions is not ...:
        given = "" if instructions is None else instructions
        state.instructions = (
            storable("The instructions", given, limits.INSTRUCTION_CHARS, mask=tx.masks).strip() or None
        )
    if daily_tokens is not ...:
        if daily_tokens is not None and not (type(daily_tokens) is int and 0 <= daily_tokens < 2**62):
            raise InvalidInputError(
                f"daily_tokens must be a whole number from 0, or None for no cap, not {daily_tokens!r}."
            )
        state.daily_tokens = daily_tokens
    return NamespaceSettings(
        namespace=tx.scope.public_name, instructions=state.instructions, daily_tokens=state.daily_tokens
    )
