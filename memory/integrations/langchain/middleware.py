"""Middleware for LangChain's `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.runnables import ensure_config

from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.integrations._binding import TOKEN_BUDGET, Binding, ChooseNamespace
from erstwhile.integrations.langchain.models import ModelCall


class ErstwhileMiddleware(AgentMiddleware[Any, Any]):
    """Puts memory in the system prompt, though not in the agent's state, and captures what is said.

    A run's `context` or `configurable` may give its `namespace`, and its `thread_id` names the session.
    A `namespace` function gets the runtime.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        namespace: ChooseNamespace = None,
        token_budget: int = TOKEN_BUDGET,
        auto_process: bool = True,
    ) -> None:
        self._binding = Binding(memory, namespace, token_budget, auto_process)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        call = self._call(request)
        response = handler(request.override(system_message=call.with_recall(request.system_message)))
        call.capture(response.result)
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        call = self._call(request)
        system = await asyncio.to_thread(call.with_recall, request.system_message)
        response = await handler(request.override(system_message=system))
        await asyncio.to_thread(call.capture, response.result)
        return response

    def _call(self, request: ModelRequest[Any]) -> ModelCall:
        config, runtime = ensure_config(), request.runtime
        namespace = self._binding.namespace_of(runtime, runtime.context, config.get("configurable"))
        return ModelCall(self._binding, namespace, config, request.messages)
