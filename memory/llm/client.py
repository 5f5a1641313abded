"""Calls a chat model through litellm, with our own retries, and returns a validated reply."""

import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from erstwhile.core.masking import MASK
from erstwhile.core.settings import Settings
from erstwhile.core.text import shorten
from erstwhile.llm import failures
from erstwhile.llm.errors import BadReplyError, RefusedError, StoppedError, TooLargeError, UnavailableError
from erstwhile.llm.library import listing_of, load_litellm
from erstwhile.llm.meter import Meter
from erstwhile.llm.prices import cost_of
from erstwhile.llm.replies import R, parse_reply
from erstwhile.llm.requests import PLAIN, Form, build_request, calls_at_once, forms_left, forms_to_try
from erstwhile.llm.retirement import is_retired, retirement_notice

_LONGEST_WAIT = 60  # A longer Retry-After is left to the queue.
_BACKOFF = wait_random_exponential(multiplier=0.5, min=0.25, max=8)


class _ProviderError(UnavailableError):
    def __init__(self, message: str, error: Exception, reason: str) -> None:
        super().__init__(
            message, transient=failures.is_transient(error), retry_after=failures.retry_after(error)
        )
        self.status, self.reason = failures.status_of(error), reason
        self.may_be_about_request = failures.may_be_about_request(error, reason)


class ModelClient:
    def __init__(self, model: str, settings: Settings) -> None:
        self.model = model
        self.concurrency = calls_at_once(model, settings)
        self._settings = settings
        self._slots = threading.Semaphore(self.concurrency)
        self._working_forms: dict[type, Form] = {}  # A provider may take one schema and not another.
        self._schema_met_500 = False
        self._not_before = 0.0  # A Retry-After holds for every thread.

    def ask(
        self, prompt: str, data: dict[str, Any], reply_type: type[R], meter: Meter, reminder: str = ""
    ) -> R:
        """`data` travels as JSON in a message of its own, so it can't pose as instructions or as other turns."""
        try:
            return self._ask(_messages(prompt, data, reminder), reply_type, meter)
        except _ProviderError as error:
            if error.may_be_about_request and data and self._accepts_emptied(prompt, data, reply_type, meter):
                raise RefusedError(f"{error} (It accepts other requests.)") from None
            raise

    def _accepts_emptied(self, prompt: str, data: dict[str, Any], reply_type: type[R], meter: Meter) -> bool:
        """A 400 may mean a bad setting or a closed account, in any wording. Those fail with no data too."""
        emptied = {key: type(value)() for key, value in data.items()}
        try:
            self._call(
                _messages(prompt, emptied), reply_type, self._working_forms.get(reply_type, PLAIN), meter
            )
        except (UnavailableError, TooLargeError, RefusedError):
            return False
        return True

    def _ask(self, messages: list[dict[str, str]], reply_type: type[R], meter: Meter) -> R:
        def pause(seconds: float) -> None:
            meter.stop.wait(seconds)

        def attempt() -> R:
            content = self._complete(messages, reply_type, meter)
            try:
                return parse_reply(content, reply_type)
            except BadReplyError as error:
                # At temperature 0, the same request would get the same reply.
                complaint = f"{error} Reply again with JSON alone, in the shape that the instructions give."
                messages[2:] = [
                    {"role": "assistant", "content": (content or "")[:300].strip() or "{}"},
                    {"role": "user", "content": complaint},
                ]
                raise

        retrying = Retrying(
            stop=stop_after_attempt(self._settings.model_attempts),
            retry=retry_if_exception(_is_worth_retrying),
            wait=_wait_before_retry,
            sleep=pause,
            reraise=True,
        )
        return retrying(attempt)

    def _complete(self, messages: list[dict[str, str]], reply_type: type[R], meter: Meter) -> str | None:
        response = self._in_first_working_form(messages, reply_type, meter)
        if not response.choices:
            return None
        choice = response.choices[0]
        if choice.finish_reason == "content_filter" or getattr(choice.message, "refusal", None):
            raise self._refusal()
        if choice.finish_reason == "length":
            raise TooLargeError(f"{self.model}'s reply was cut at its token limit.")
        content: str | None = choice.message.content
        return content

    def _in_first_working_form(
        self, messages: list[dict[str, str]], reply_type: type[R], meter: Meter
    ) -> Any:
        known = self._working_forms.get(reply_type)
        forms = [known] if known else forms_to_try(self.model)
        met_500 = False
        while True:
            form = forms.pop(0)
            try:
                response = self._call(messages, reply_type, form, meter)
            except _ProviderError as error:
                if not (forms and self._may_be_about_form(error, form)):
                    raise
                met_500 |= error.status >= 500
                forms = forms_left(forms, form, error.reason)
                continue
            if met_500 and not self._schema_met_500:
                self._schema_met_500 = True  # Once may be a passing fault.
            else:
                self._working_forms[reply_type] = form
            return response

    def _may_be_about_form(self, error: _ProviderError, form: Form) -> bool:
        if error.status in (500, 501) and form.format == "json_schema":
            # Some local servers refuse a schema so. From a model known to take one, it is an outage.
            return not listing_of(self.model).get("supports_response_schema")
        return error.may_be_about_request and error.status != 403

    def _call(self, messages: list[dict[str, str]], reply_type: type[R], form: Form, meter: Meter) -> Any:
        request = build_request(self.model, self._settings, messages, reply_type, form)
        with self._slot(meter):
            self._respect_rate_limit(meter)
            try:
                response = self._send(request, meter)
            except StoppedError:
                raise
            except Exception as error:  # Providers' errors share no base class.
                raise self._translate(error, messages[1]["content"]) from None
        meter.calls += 1
        meter.tokens += getattr(getattr(response, "usage", None), "total_tokens", 0) or 0
        meter.cost += cost_of(response)
        return response

    @contextmanager
    def _slot(self, meter: Meter) -> Iterator[None]:
        while not self._slots.acquire(timeout=0.1):
            if meter.stop.is_set():
                raise StoppedError("Stopped.")
        try:
            yield
        finally:
            self._slots.release()

    def _respect_rate_limit(self, meter: Meter) -> None:
        while (remaining := self._not_before - time.monotonic()) > 0 and not meter.stop.is_set():
            if remaining > _LONGEST_WAIT:
                message = f"{self.model} is rate limited for another {remaining:.0f} s."
                raise UnavailableError(message, transient=True, retry_after=remaining)
            meter.stop.wait(remaining)

    def _send(self, request: dict[str, Any], meter: Meter) -> Any:
        """litellm's timeout is per read, so the call runs in a thread that we can walk away from."""
        litellm = load_litellm()
        outcome: Future[Any] = Future()

        def call() -> None:
            try:
                outcome.set_result(litellm.completion(**request))
            except BaseException as error:
                outcome.set_exception(error)

        deadline = time.monotonic() + self._settings.model_timeout
        if not meter.stop.is_set():
            threading.Thread(target=call, daemon=True, name="erstwhile-model").start()
        while not wait([outcome], timeout=0.1).done:
            if meter.stop.is_set():
                raise StoppedError("Stopped.")
            if time.monotonic() > deadline:
                raise TimeoutError(f"no reply within {self._settings.model_timeout:g} s")
        return outcome.result()

    def _refusal(self) -> RefusedError:
        return RefusedError(f"{self.model} refused the request, or its content filter stopped the reply.")

    def _translate(self, error: Exception, sent: str) -> Exception:
        litellm = load_litellm()
        if isinstance(error, litellm.ContextWindowExceededError) or failures.says_too_large(error):
            return TooLargeError(f"The request doesn't fit {self.model}'s context window.")
        if isinstance(error, litellm.ContentPolicyViolationError) or failures.says_refused(error):
            return self._refusal()
        self._not_before = max(self._not_before, time.monotonic() + failures.retry_after(error))
        reason = failures.reason_of(error, sent)
        if key := self._settings.api_key:
            reason = reason.replace(key.get_secret_value(), MASK)
        message = f"{self.model} failed: {shorten(reason, 300)}"
        may_be_gone = failures.status_of(error) in (404, 410) or is_retired(self.model)
        if may_be_gone and (notice := retirement_notice(self.model)):
            message = f"{message.rstrip('.')}. {notice}"
        return _ProviderError(message, error, reason)


def _messages(prompt: str, data: dict[str, Any], reminder: str = "") -> list[dict[str, str]]:
    sent = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return [
        {"role": "system", "content": prompt},
        {"role": "user", "content": f"{sent}\n\n{reminder}".rstrip()},
    ]


def _is_worth_retrying(error: BaseException) -> bool:
    if isinstance(error, UnavailableError):
        return error.transient and error.retry_after <= _LONGEST_WAIT
    return isinstance(error, BadReplyError)


def _wait_before_retry(state: RetryCallState) -> float:
    was_bad_reply = state.outcome and isinstance(state.outcome.exception(), BadReplyError)
    return 0 if was_bad_reply else float(_BACKOFF(state))
