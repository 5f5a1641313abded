"""What every one-line integration is made of: a memory, the namespace of each call, recall and capture."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from erstwhile.core.errors import AccessError, InvalidInputError
from erstwhile.core.scope import Scope
from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.facade.base import keep_processing
from erstwhile.integrations._failures import blocking, never_raising
from erstwhile.integrations._recall import recalled
from erstwhile.transcripts.content import visible_text
from erstwhile.transcripts.left_out import LeftOut

ChooseNamespace = str | Callable[[Any], str] | None
TOKEN_BUDGET = 1500
_LEAST_BUDGET = 200
_MESSAGES_IN_SIGHT = 200


def allowed_namespace(pinned: str | None, named: str | None) -> str:
    scope = Scope.of(pinned if named is None else named)
    if pinned is not None and scope != Scope.of(pinned):
        raise AccessError(f"This integration is pinned to {Scope.of(pinned)}, but the call names {scope}.")
    return scope.name


def field_of(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _spoken_in(messages: Iterable[Any]) -> list[tuple[str, str]]:
    """The role and text of what people and assistants said, in messages of OpenAI's shape."""
    roles = ((field_of(message, "role"), message) for message in messages)
    said = (
        (role, visible_text(_plain(field_of(message, "content")), role, LeftOut()))
        for role, message in roles
        if role in ("user", "assistant")
    )
    return [(role, text) for role, text in said if text]


def _plain(content: Any) -> Any:
    if not isinstance(content, list):
        return content
    return [part.model_dump() if hasattr(part, "model_dump") else part for part in content]


class Binding:
    def __init__(
        self, memory: Memory | AsyncMemory, namespace: ChooseNamespace, token_budget: int, auto_process: bool
    ) -> None:
        if not isinstance(memory, Memory | AsyncMemory):
            raise InvalidInputError(f"An integration takes a Memory, not {type(memory).__name__}.")
        if not isinstance(token_budget, int) or 0 != token_budget < _LEAST_BUDGET:
            raise InvalidInputError(
                f"The token budget must be at least {_LEAST_BUDGET}, or 0 to recall nothing."
            )
        self.memory, self._namespace, self._tokens = blocking(memory), namespace, token_budget
        self._auto_process = auto_process
        if not callable(namespace):
            Scope.of(namespace)

    def namespace_of(self, call: Any, *holders: Any) -> str:
        """`holders` are the parts of the call that may have a `namespace`."""
        names = (field_of(holder, "namespace") for holder in holders)
        named = next((name for name in names if name is not None), None)
        if not callable(self._namespace):
            return allowed_namespace(self._namespace, named)
        if (chosen := self._namespace(call)) is None:  # It would put every such user's words together.
            raise InvalidInputError("The namespace function returned None. Return GLOBAL for the global one.")
        return allowed_namespace(chosen, named)

    def recall(self, namespace: str, messages: Sequence[Any]) -> str:
        """The brief and what bears on the user's last words, as a block for the prompt. It never raises."""
        with never_raising("recalling"):
            if self._auto_process:
                keep_processing(self.memory, namespace)
            if self._tokens:
                said = _spoken_in(messages[-_MESSAGES_IN_SIGHT:])
                return recalled(self.memory, namespace, said, self._tokens).as_context()
        return ""

    def capture(self, namespace: str, session_id: str, messages: Sequence[Any]) -> None:
        with never_raising("capturing messages"):
            self.memory.add_messages(session_id, messages, namespace=namespace)


def joined(*instructions: str | None) -> str:
    return "\n\n".join(filter(None, instructions))
