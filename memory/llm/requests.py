"""Builds a request in the form that a provider wants, and learns which options it refuses."""

import os
import re
from dataclasses import dataclass
from typing import Any

from erstwhile.core.settings import Settings
from erstwhile.llm.library import listing_of, load_litellm
from erstwhile.llm.replies import LeanSchema, Reply

OWN_CALL = "erstwhile_own_call"  # Marks our requests, so that our litellm callback doesn't capture them.
_ROOM_BESIDE_WINDOW = 6000  # Tokens for the prompt, the earlier turns and the reply.
_LONGEST_LOCAL_REPLY = 4096  # A small model can repeat itself without end.
_OLLAMA = ("ollama", "ollama_chat")
_LOCAL = (*_OLLAMA, "lm_studio", "hosted_vllm", "llamafile")
_CLAUDE_HOSTS = ("bedrock", "vertex_ai", "azure_ai", "openrouter")
# From version 3, Gemini loops and reasons badly below its default temperature.
_WANTS_OWN_TEMPERATURE = re.compile(r"gemini-(?![12][.-])", re.IGNORECASE)
_ABOUT_FORMAT = re.compile(r"response_format|schema|json|grammar", re.IGNORECASE)


@dataclass(frozen=True)
class Form:
    """The options that some models refuse."""

    format: str | None
    temperature: int | None


PLAIN = Form(None, None)


def forms_to_try(model: str) -> list[Form]:
    """Best first."""
    temperatures = (None,) if _WANTS_OWN_TEMPERATURE.search(model) else (0, None)
    return [*(Form(name, heat) for heat in temperatures for name in ("json_schema", "json_object")), PLAIN]


def forms_left(forms: list[Form], refused: Form, reason: str) -> list[Form]:
    """Skips those with the option that the provider's reason names."""
    if refused.temperature is not None and "temperature" in reason.lower():
        return [form for form in forms if form.temperature is None]
    if refused.format and _ABOUT_FORMAT.search(reason):
        return [form for form in forms if form.format != refused.format]
    return forms


def is_local(model: str) -> bool:
    """Such a model is likely to be small."""
    return model.partition("/")[0] in _LOCAL


def calls_at_once(model: str, settings: Settings) -> int:
    """Ollama answers one request at a time, and the others would time out in its queue."""
    is_ollama = model.partition("/")[0] in _OLLAMA or ":11434" in (settings.api_base or "")
    return 1 if is_ollama and "concurrency" not in settings.model_fields_set else settings.concurrency


def build_request(
    model: str, settings: Settings, messages: list[dict[str, str]], reply_type: type[Reply], form: Form
) -> dict[str, Any]:
    optional = {
        "api_base": settings.api_base,
        "api_key": settings.api_key and settings.api_key.get_secret_value(),
        "max_tokens": settings.max_output_tokens,
        "reasoning_effort": settings.reasoning_effort,
        "response_format": _response_format(model, reply_type, form),
        "temperature": form.temperature,
    }
    return {
        "model": model,
        "messages": messages,
        "timeout": settings.model_timeout,
        "num_retries": 0,
        "max_retries": 0,
        "drop_params": True,
        "metadata": {OWN_CALL: True},
        **_provider_defaults(model, settings),
        **_prompt_caching(model, settings, messages),
        **{key: value for key, value in optional.items() if value is not None},
    }


def _response_format(model: str, reply_type: type[Reply], form: Form) -> object:
    if form.format != "json_schema":
        return form.format and {"type": form.format}
    if not is_local(model):
        return reply_type  # litellm puts it in the provider's strict dialect.
    schema = reply_type.model_json_schema(schema_generator=LeanSchema)
    return {"type": "json_schema", "json_schema": {"name": reply_type.__name__, "schema": schema}}


def _provider_defaults(model: str, settings: Settings) -> dict[str, Any]:
    """Where litellm's own would lose facts or be refused."""
    provider, _, name = model.partition("/")
    if provider in _OLLAMA:
        # Ollama silently cuts input to a small context, and only its chat route reports a reply cut short.
        context = settings.window_tokens + _ROOM_BESIDE_WINDOW
        return {"model": f"ollama_chat/{name}", "num_ctx": context, "max_tokens": _LONGEST_LOCAL_REPLY}
    if provider == "anthropic" and not listing_of(model):
        return {"max_tokens": 8192}  # It would ask for 128,000.
    if provider == "lm_studio" and settings.reasoning_effort:
        return {"allowed_openai_params": ["reasoning_effort"]}  # It would be dropped.
    return {}


def _prompt_caching(model: str, settings: Settings, messages: list[dict[str, str]]) -> dict[str, Any]:
    """Marks the end of the system prompt for providers that cache only up to a mark."""
    provider, (system, *rest) = model.partition("/")[0], messages
    if (
        provider == "anthropic"
        or model.startswith("claude")
        or (provider in _CLAUDE_HOSTS and "claude" in model)
    ):
        return {"messages": [{**system, "cache_control": {"type": "ephemeral"}}, *rest]}
    listing = listing_of(model)
    is_openai_itself = listing.get("litellm_provider") == "openai" and not (
        settings.api_base
        or load_litellm().api_base
        or os.getenv("OPENAI_BASE_URL")
        or os.getenv("OPENAI_API_BASE")
    )
    if is_openai_itself and listing.get("supports_prompt_cache_breakpoint"):
        # Left to itself, it charges extra to cache each whole request, which never comes again.
        marked = {"type": "text", "text": system["content"], "prompt_cache_breakpoint": {"mode": "explicit"}}
        return {
            "messages": [{**system, "content": [marked]}, *rest],
            "extra_body": {"prompt_cache_options": {"mode": "explicit"}},
        }
    return {}
