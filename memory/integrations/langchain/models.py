"""Memory around one call to a LangChain chat model."""

import asyncio
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    convert_to_messages,
)
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.integrations._binding import TOKEN_BUDGET, Binding, ChooseNamespace, joined


class ModelCall:
    def __init__(
        self, binding: Binding, namespace: str, config: RunnableConfig, messages: Sequence[BaseMessage]
    ) -> None:
        self._binding, self._namespace, self._messages = binding, namespace, messages
        options = config.get("configurable") or {}
        first_id = next((message.id for message in messages if isinstance(message, HumanMessage)), None)
        self._session_id = str(options.get("thread_id") or options.get("session_id") or first_id or uuid4())

    def with_recall(self, system: SystemMessage | None) -> SystemMessage | None:
        said = [
            {
                "role": "user" if isinstance(message, HumanMessage) else "assistant",
                "content": str(message.text),
            }
            for message in self._messages
            if isinstance(message, HumanMessage | AIMessage)
        ]
        if not (recalled := self._binding.recall(self._namespace, said)):
            return system
        if system is None:
            return SystemMessage(recalled)
        if isinstance(system.content, str):
            return system.model_copy(update={"content": joined(system.content, recalled)})
        return system.model_copy(update={"content": [*system.content, {"type": "text", "text": recalled}]})

    def capture(self, replies: Sequence[Any]) -> None:
        """What came before the model's last reply was captured with that reply."""
        messages = self._messages
        start = max((at + 1 for at, each in enumerate(messages) if isinstance(each, AIMessage)), default=0)
        said = [each for each in (*messages[start:], *replies) if isinstance(each, HumanMessage | AIMessage)]
        self._binding.capture(self._namespace, self._session_id, said)


def with_memory(
    model: Runnable[LanguageModelInput, Any],
    memory: Memory | AsyncMemory,
    *,
    namespace: ChooseNamespace = None,
    token_budget: int = TOKEN_BUDGET,
    auto_process: bool = True,
) -> Runnable[LanguageModelInput, Any]:
    """The model, for a LangGraph node or a chain, with memory in its prompts and its calls captured.

    The run's `configurable` may give the `namespace` and the `thread_id`. A `namespace` function gets the config.
    """
    binding = Binding(memory, namespace, token_budget, auto_process)

    def prepared(prompt: LanguageModelInput, config: RunnableConfig) -> tuple[ModelCall, list[BaseMessage]]:
        if isinstance(prompt, PromptValue):
            prompt = prompt.to_messages()
        messages = convert_to_messages([prompt] if isinstance(prompt, str) else prompt)
        call = ModelCall(binding, binding.namespace_of(config, config.get("configurable")), config, messages)
        own = messages[0] if messages and isinstance(messages[0], SystemMessage) else None
        system = call.with_recall(own)
        return call, [system, *messages[bool(own) :]] if system else messages

    def invoke(prompt: LanguageModelInput, config: RunnableConfig, **options: Any) -> Any:
        call, messages = prepared(prompt, config)
        call.capture([reply := model.invoke(messages, config, **options)])
        return reply

    async def ainvoke(prompt: LanguageModelInput, config: RunnableConfig, **options: Any) -> Any:
        call, messages = await asyncio.to_thread(prepared, prompt, config)
        await asyncio.to_thread(call.capture, [reply := await model.ainvoke(messages, config, **options)])
        return reply

    return RunnableLambda(invoke, ainvoke, name="with_memory")
