"""Tries the configured model with one tiny request, which holds nothing of the user's."""

from erstwhile.core.errors import ModelError
from erstwhile.core.settings import Settings
from erstwhile.llm.client import ModelClient
from erstwhile.llm.errors import BadReplyError
from erstwhile.llm.meter import Meter
from erstwhile.llm.replies import Reply

_PROMPT = 'This is a test of the connection. Reply with this JSON alone: {"ok": true}'


class ProbeReply(Reply):
    ok: bool = True


def probe_model(settings: Settings) -> str | None:
    """What is wrong, with the successor of a retired model. None if it works, or no model is set."""
    if not settings.model:
        return None
    client = ModelClient(settings.model, settings.model_copy(update={"model_attempts": 1}))
    try:
        client.ask(_PROMPT, {}, ProbeReply, Meter())
    except BadReplyError:
        return (
            None  # It answers. Real work corrects a reply of the wrong shape, and reports one that stays so.
        )
    except ModelError as error:
        return str(error)
    return None
