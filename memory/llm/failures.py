"""Reads a provider's error: what kind it is, its reason without our own text, and when to try again."""

import json
import re
import time
from email.utils import parsedate_to_datetime

from erstwhile.core.masking import mask_credentials
from erstwhile.core.text import clean

# litellm knows most wordings of this. The last is a 429 that no wait would cure.
_TOO_LARGE = re.compile(r"context_length_exceeded|exceeds the context window|Request too large")
_DELAY_IN_BODY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')


def status_of(error: Exception) -> int:
    status = getattr(error, "status_code", 0)
    return status if isinstance(status, int) else 0


def is_transient(error: Exception) -> bool:
    return isinstance(error, TimeoutError) or status_of(error) in (408, 409, 429) or status_of(error) >= 500


def says_too_large(error: Exception) -> bool:
    return status_of(error) == 413 or (status_of(error) in (400, 429) and bool(_TOO_LARGE.search(str(error))))


def reason_of(error: Exception, sent: str) -> str:
    """Errors are stored and logged, and some providers quote the request or reply in theirs."""
    opening, brace, body = str(error).partition("{")
    message = f"{opening} {_message_in(brace + body).partition('{')[0]}"
    words = mask_credentials(clean(message)).split()[:80]
    runs = (" ".join(words[start : start + 3]).strip("\"'.,") for start in range(len(words) - 2))
    return " ".join(words[: next((start for start, run in enumerate(runs) if run in sent), len(words))])


def _message_in(body: str) -> str:
    """For most providers litellm appends the raw JSON body, which alone holds the reason."""
    try:
        fault = json.JSONDecoder(strict=False).raw_decode(body)[0].get("error")
    except (ValueError, RecursionError):
        return ""
    message = fault.get("message") if isinstance(fault, dict) else fault
    return message if isinstance(message, str) else ""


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
