"""Imports litellm on first use, quietly and without touching the network."""

import logging
import os
from functools import cache
from typing import Any

from erstwhile.core.forks import around_fork


@cache
def load_litellm() -> Any:
    # Or it fetches a price list and a list of Anthropic's headers from GitHub, and loads .env.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True
    if (logger := logging.getLogger("LiteLLM")).level == logging.NOTSET:
        logger.setLevel(logging.WARNING)  # Below that it logs whole prompts.
    around_fork(after_in_child=_forget_connections)
    return litellm


def _forget_connections() -> None:
    """Two processes on one kept-alive connection could each read the other's reply."""
    litellm = load_litellm()
    litellm.in_memory_llm_clients_cache = type(litellm.in_memory_llm_clients_cache)()
    vars(litellm).pop("module_level_client", None)  # It is made again on use.


def listing_of(model: str) -> dict[str, Any]:
    """The model's entry in litellm's list, or an empty one. Its own look-up may call the provider."""
    listed: dict[str, dict[str, Any]] = load_litellm().model_cost
    if model in listed:
        return listed[model]
    provider, _, name = model.partition("/")
    bare = listed.get(name, {})
    return bare if str(bare.get("litellm_provider")).startswith(provider) else {}
