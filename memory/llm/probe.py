"""Tries the configured model with a tiny request, which holds nothing of the user's."""

import logging

from erstwhile.core.errors import ModelError
from erstwhile.core.settings import Settings
from erstwhile.llm.client import ModelClient
from erstwhile.llm.meter import Meter
from erstwhile.llm.replies import Reply
from erstwhile.llm.retirement import retirement_notice

_PROMPT = 'This is a test of the connection. Reply with this JSON alone: {"ok": true}'


class ProbeReply(Reply):
    ok: bool = True


def probe_model(settings: Settings) -> str | None:
    """What is wrong, with the successor of a retired model. None if it works."""
    if not settings.model:
        return "No model is set, so the built-in extractor is used. Run `erstwhile config set model NAME`."
    client = ModelClient(settings.model, settings.model_copy(update={"model_attempts": 2}))
    try:
        client.ask(_PROMPT, {}, ProbeReply, Meter())
    except ModelError as error:
        return str(error)
    if notice := retirement_notice(settings.model):
        logging.getLogger("erstwhile").warning("%s", notice)
    return None
