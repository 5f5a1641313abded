"""Calls a chat model through litellm, with our own retries, and returns a validated reply."""

import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from erstwhile.core.masking import MASK
from erstwhile.core.settings import Settings
from erstwhile.core.text import shorten
from erstwhile.llm import failures
from erstwhile.llm.errors import BadReplyError, RefusedError, StoppedError, TooLargeError, UnavailableError
from erstwhile.llm.library import load_litellm as load_litellm
from erstwhile.llm.meter import Meter
from erstwhile.llm.prices import cost_of
from erstwhile.llm.replies import R, parse_reply

OWN_CALL = "erstwhile_own_call"  # Marks our requests, so that our litellm callback doesn't capture them.
_LONGEST_WAIT = 60  # A longer Retry-After is left to the queue.
_ROOM_BESIDE_WINDOW = 6000  # Tokens for the prompt, the earlier turns and the reply.
_MODES = ("json_schema", "json_object", "plain")
_BACKOFF = wait_random_exponential(multiplier=0.5, min=0.25, max=8)


class _BadRequestError(UnavailableError):
    """The provider's fault until it is seen to accept another request."""


class ModelClient:
    def __init__(self, model: str, settings: Settings) -> None:
        self.model = model
        self._settings = settings
        # Ollama answers one request at a time, and the others would time out in its queue.
        is_serial = model.startswith(("ollama/", "ollama_chat/")) or ":11434" in (settings.api_base or "")
        self.concurrency = (
            1 if is_serial and "concurrency" not in settings.model_fields_set else settings.concurrency
        )
        self._slots = threading.Semaphore(self.concurrency)
        self._working_mode: str | None = None
        self._schema_met_500 = False
        self._not_before = 0.0  # A Retry-After holds for every thread.

    def ask(self, prompt: str, data: dict[str, Any], reply_type: type[R], meter: Meter) -> R:
        """`data` travels as JSON in a message of its own, so it can't pose as instructions or as other turns."""
        try:
            return self._ask(prompt, data, reply_type, meter)
        except _BadRequestError as error:
            # A spent credit or a bad key can be a 400 too. Then the same request fails with nothing in it.
            emptied = {key: type(value)() for key, value in data.items()}
            with suppress(TooLargeError, RefusedError):
                self._complete(_messages(prompt, emptied), reply_type, meter)
            raise RefusedError(f"{error} (It accepts other requests.)") from None

    def _ask(self, prompt: str, data: dict[str, Any], reply_type: type[R], meter: Meter) -> R:
        messages = _messages(prompt, data)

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
        response = self._in_first_working_mode(messages, reply_type, meter)
        meter.calls += 1
        meter.tokens += getattr(getattr(response, "usage", None), "total_tokens", 0) or 0
        meter.cost += cost_of(response)
        if not response.choices:
            return None
        if response.choices[0].finish_reason == "content_filter" or getattr(
            response.choices[0].message, "refusal", None
        ):
            raise self._refusal()
        if response.choices[0].finish_reason == "length":
            raise TooLargeError(f"{self.model}'s reply was cut at its token limit.")
        content: str | None = response.choices[0].message.content
        return content

    def _in_first_working_mode(
        self, messages: list[dict[str, str]], reply_type: type[R], meter: Meter
    ) -> Any:
        modes = [self._working_mode] if self._working_mode else list(_MODES)
        is_settled = True
        while True:
            mode = modes.pop(0)
            try:
                with self._slot(meter):
                    self._respect_rate_limit(meter)
                    response = self._send(self._request(messages, reply_type, mode), meter)
            except (StoppedError, UnavailableError):
                raise
            except Exception as error:  # Providers' errors share no base class.
                failure = self._translate(error, messages)
                # Some local servers refuse a schema with a 500.
                refusals = (400, 422, 500, 501) if mode == "json_schema" else (400, 422)
                status = failures.status_of(error)
                if not (modes and isinstance(failure, UnavailableError) and status in refusals):
                    raise failure from None
                if status == 500:  # Once may be a passing fault.
                    is_settled, self._schema_met_500 = self._schema_met_500, True
                continue
            if is_settled:
                self._working_mode = mode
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

    def _request(self, messages: list[dict[str, str]], reply_type: type[R], mode: str) -> dict[str, Any]:
        settings = self._settings
        optional = {
            "api_base": settings.api_base,
            "api_key": settings.api_key and settings.api_key.get_secret_value(),
            "max_tokens": settings.max_output_tokens,
            "response_format": {"json_schema": reply_type, "json_object": {"type": mode}}.get(mode),
            "temperature": None if mode == "plain" else 0,
        }
        return {
            "model": self.model,
            "messages": messages,
            "timeout": settings.model_timeout,
            "num_retries": 0,
            "max_retries": 0,
            "drop_params": True,
            "metadata": {OWN_CALL: True},
            **_provider_defaults(self.model, settings),
            **{key: value for key, value in optional.items() if value is not None},
        }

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

    def _translate(self, error: Exception, messages: list[dict[str, str]]) -> Exception:
        litellm = load_litellm()
        if isinstance(error, litellm.ContextWindowExceededError) or failures.says_too_large(error):
            return TooLargeError(f"The request doesn't fit {self.model}'s context window.")
        if isinstance(error, litellm.ContentPolicyViolationError):
            return self._refusal()
        if retry_after := failures.retry_after(error):
            self._not_before = max(self._not_before, time.monotonic() + retry_after)
        cause = failures.reason_of(error, messages[1]["content"])
        if key := self._settings.api_key:
            cause = cause.replace(key.get_secret_value(), MASK)
        kind = _BadRequestError if failures.status_of(error) in (400, 422) else UnavailableError
        return kind(
            f"{self.model} failed: {shorten(cause, 300)}",
            transient=failures.is_transient(error),
            retry_after=retry_after,
        )


def _messages(prompt: str, data: dict[str, Any]) -> list[dict[str, str]]:
    return [
        {"role": "system", "content": prompt},
        {"role": "user", "content": json.dumps(data, ensure_ascii=False, separators=(",", ":"))},
    ]


def _provider_defaults(model: str, settings: Settings) -> dict[str, Any]:
    """Where litellm's own would lose facts or be refused."""
    provider, _, name = model.partition("/")
    if provider in ("ollama", "ollama_chat"):
        # Ollama silently cuts input to a small context, and only its chat route reports a reply cut short.
        return {"model": f"ollama_chat/{name}", "num_ctx": settings.window_tokens + _ROOM_BESIDE_WINDOW}
    if provider == "anthropic" and name not in load_litellm().model_cost:
        return {"max_tokens": 8192}  # It would ask for 128,000.
    return {}


def _is_worth_retrying(error: BaseException) -> bool:
    if isinstance(error, UnavailableError):
        return error.transient and error.retry_after <= _LONGEST_WAIT
    return isinstance(error, BadReplyError)


def _wait_before_retry(state: RetryCallState) -> float:
    was_bad_reply = state.outcome and isinstance(state.outcome.exception(), BadReplyError)
    return 0 if was_bad_reply else float(_BACKOFF(state))
