"""Reads a provider's error: what kind it is, its reason without our own text, and when to try again."""

import json
import re
import time
from email.utils import parsedate_to_datetime

from erstwhile.core.masking import mask_credentials
from erstwhile.core.text import clean

# litellm knows most wordings of this. "Request too large" is a 429 that no wait would cure.
_TOO_LARGE = re.compile(
    r"context_length_exceeded|exceeds the context window|Request too large"
    r"|loaded with context length|greater than the context length|>= n_ctx|Context size has been exceeded"  # LM Studio
    r"|[Rr]eached context length"
)
_POLICY_CODE = re.compile(r'"code":\s*"(?:content_policy_violation|content_filter|invalid_prompt)"')
# Anthropic and Gemini send these as a 400.
_ABOUT_ACCOUNT = re.compile(r"credit balance|API usage limits|API key (?:not valid|expired)")
_DELAY_IN_BODY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')


def status_of(error: Exception) -> int:
    """The provider's own where litellm has kept it: it reports Anthropic's 529, overloaded, as a 500."""
    status = getattr(error, "litellm_provider_origin_status", None) or getattr(error, "status_code", 0)
    return status if isinstance(status, int) else 0


def is_transient(error: Exception) -> bool:
    return isinstance(error, TimeoutError) or status_of(error) in (408, 409, 429) or status_of(error) >= 500


def says_too_large(error: Exception) -> bool:
    said = f"{error} {_body_of(error)}"
    return status_of(error) == 413 or (status_of(error) in (400, 429, 500) and bool(_TOO_LARGE.search(said)))


def says_refused(error: Exception) -> bool:
    return bool(_POLICY_CODE.search(_body_of(error)))


def may_be_about_request(error: Exception, reason: str) -> bool:
    """Moderation and firewalls answer 403 to what a request holds."""
    return status_of(error) in (400, 403, 422) and not _ABOUT_ACCOUNT.search(reason)


def reason_of(error: Exception, sent: str) -> str:
    """Errors are stored and logged, and some providers quote the request or reply in theirs."""
    message = _message_of(error)
    words = mask_credentials(clean(message)).split()[:80]
    runs = (" ".join(words[start : start + 3]).strip("\"'.,") for start in range(len(words) - 2))
    return " ".join(words[: next((start for start, run in enumerate(runs) if run in sent), len(words))])


def _message_of(error: Exception) -> str:
    """litellm appends most providers' raw JSON to its own words, and leaves LM Studio's out."""
    opening, brace, body = str(error).partition("{")
    reason = _message_in(brace + body or _body_of(error)).partition("{")[0]
    return opening if reason.strip() in opening else f"{opening} {reason}"


def _body_of(error: Exception) -> str:
    try:
        return str(getattr(getattr(error, "response", None), "text", ""))
    except RuntimeError:  # httpx never read it.
        return ""


def _message_in(body: str) -> str:
    try:
        fault = json.JSONDecoder(strict=False).raw_decode(body)[0]
    except (ValueError, RecursionError):
        return ""
    for _ in range(2):  # Under "error", or at the top as in Bedrock's.
        if isinstance(fault, dict):
            fault = next(
                (fault[key] for key in ("error", "message", "Message", "detail") if fault.get(key)), ""
            )
    return fault if isinstance(fault, str) else ""


def retry_after(error: Exception) -> float:
    headers = getattr(error, "litellm_response_headers", None)
    headers = headers or getattr(getattr(error, "response", None), "headers", None) or {}
    in_body = _DELAY_IN_BODY.search(str(error))
    value = str(headers.get("retry-after", in_body[1] if in_body else "0"))
    try:
        seconds = (
            float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
        )
    except ValueError:
        return 0
    return min(max(seconds, 0), 86_400)
