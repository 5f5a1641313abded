"""Providers' own ways, as real litellm sends and reads them. A server on loopback plays each provider."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from erstwhile import Memory
from erstwhile.core.settings import Settings
from erstwhile.llm.client import ModelClient
from erstwhile.llm.errors import RefusedError, TooLargeError, UnavailableError
from erstwhile.llm.library import load_litellm
from erstwhile.llm.meter import Meter
from erstwhile.llm.prices import estimate_cost
from erstwhile.llm.probe import ProbeReply

CLAUDE, BEDROCK = "anthropic/claude-sonnet-5-5", "bedrock/us.anthropic.claude-sonnet-5-5"
GEMINI, OPENAI, LOCAL = "gemini/gemini-3.5-flash", "openai/gpt-6-luna", "openai/local"
SAID, OK = "The walrus sleeps on the pier", '{"ok": true}'


def chat(content=OK, finish="stop", **message):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish,
    }
    return {"choices": [choice], "usage": {"prompt_tokens": 80, "completion_tokens": 20, "total_tokens": 100}}


def claude(finish="end_turn"):
    usage = {"input_tokens": 80, "output_tokens": 20}
    return {"model": "m", "content": [{"type": "text", "text": OK}], "stop_reason": finish, "usage": usage}


def bedrock(finish="end_turn"):
    output = {"message": {"role": "assistant", "content": [{"text": OK}]}}
    usage = {"inputTokens": 80, "outputTokens": 20, "totalTokens": 100}
    return {"output": output, "stopReason": finish, "usage": usage}


def gemini(finish="STOP"):
    usage = {"promptTokenCount": 80, "candidatesTokenCount": 20, "totalTokenCount": 100}
    return {
        "candidates": [{"content": {"parts": [{"text": OK}]}, "finishReason": finish}],
        "usageMetadata": usage,
    }


def fault(status, message):
    return status, {"error": {"message": message}}


def success_for(path):
    ollama = {"model": "m", "message": {"role": "assistant", "content": OK}, "done": True}
    replies = {
        "/messages": claude(),
        "/converse": bedrock(),
        "generateContent": gemini(),
        "/api/chat": ollama,
    }
    return next((reply for ending, reply in replies.items() if path.endswith(ending)), chat())


class Provider(ThreadingHTTPServer):
    """`reply` sees each body, and may return a status and a payload."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.bodies, self.reply = [], lambda body: None

    def settings(self, model, **settings):
        url = f"http://127.0.0.1:{self.server_port}"
        return Settings(model=model, api_base=url, api_key="test-key", **{"model_attempts": 1} | settings)

    def client(self, model, **settings):
        return ModelClient(model, self.settings(model, **settings))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.endswith("/api/show"):  # litellm asks Ollama what the model can do.
            status, reply = 200, {}
        else:
            self.server.bodies.append(body)
            status, reply = self.server.reply(body) or (200, success_for(self.path))
        payload = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with Provider() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def ask(client, meter=None):
    return client.ask("Reply in JSON.", {"turns": [SAID, "Né"]}, ProbeReply, meter or Meter())


def format_of(body):
    return body.get("response_format", {}).get("type")


def test_a_plain_endpoint_gets_strings_and_compact_json(provider):
    for model in (LOCAL, OPENAI, "openai/claude-sonnet-5-5"):
        ask(provider.client(model))
        assert provider.bodies[-1]["messages"] == [
            {"role": "system", "content": "Reply in JSON."},
            {"role": "user", "content": f'{{"turns":["{SAID}","Né"]}}'},
        ]


@pytest.mark.parametrize(("model", "mark"), [(CLAUDE, "cache_control"), (BEDROCK, "cachePoint")])
def test_the_prompt_alone_is_marked_for_claudes_cache(provider, model, mark):
    ask(provider.client(model))
    [body] = provider.bodies
    assert mark in body["system"][-1]
    assert mark not in json.dumps(body["messages"])


def test_the_prompt_alone_is_marked_for_openais_cache(monkeypatch):
    bodies = []
    transport = httpx.MockTransport(
        lambda request: bodies.append(json.loads(request.content)) or httpx.Response(200, json=chat())
    )
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setattr(load_litellm(), "client_session", httpx.Client(transport=transport))
    ask(ModelClient(OPENAI, Settings(api_key="a-key-for-this-transport")))
    [body] = bodies
    system, data = body["messages"]
    assert (
        system["content"][0]["prompt_cache_breakpoint"]
        == body["prompt_cache_options"]
        == {"mode": "explicit"}
    )
    assert isinstance(data["content"], str)


@pytest.mark.parametrize("model", [CLAUDE, BEDROCK, GEMINI, OPENAI, LOCAL])
def test_calls_are_priced(provider, model):
    ask(provider.client(model), meter := Meter())
    assert (meter.calls, meter.tokens) == (1, 100)
    assert meter.cost == pytest.approx(estimate_cost(model, 80, 20) or 0)
    assert (estimate_cost(model, 80, 20) is None) == (meter.cost == 0) == (model == LOCAL)


@pytest.mark.parametrize(
    ("model", "status", "reply"),
    [
        (OPENAI, 200, chat(None, "content_filter")),
        (OPENAI, 200, chat(None, refusal="I can't help with that.")),
        (OPENAI, 400, {"error": {"message": "No.", "code": "content_policy_violation"}}),
        (CLAUDE, 200, claude("refusal")),
        (BEDROCK, 200, bedrock("guardrail_intervened")),
        (GEMINI, 200, gemini("SAFETY")),
        (GEMINI, 200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}, "usageMetadata": {}}),
    ],
)
def test_a_refusal_is_named_and_not_retried(provider, model, status, reply):
    provider.reply = lambda body: (status, reply)
    with pytest.raises(RefusedError, match="refused"):
        ask(provider.client(model, model_attempts=3))
    assert len(provider.bodies) == 1


@pytest.mark.parametrize("status", [400, 403, 422])
def test_an_error_is_the_requests_fault_only_if_an_empty_request_passes(provider, status):
    provider.reply = lambda body: SAID in str(body) and fault(status, "Not this one.")
    with pytest.raises(RefusedError, match="Not this one"):
        ask(client := provider.client(LOCAL))
    provider.reply = lambda body: fault(status, "Your region is not served.")
    with pytest.raises(UnavailableError, match="region"):
        ask(client)
    provider.reply = lambda body: None
    ask(client)
    assert format_of(provider.bodies[-1]) == "json_schema"


@pytest.mark.parametrize(
    ("model", "status", "reply", "shown"),
    [
        (CLAUDE, *fault(400, "Your credit balance is too low."), "credit balance"),
        (GEMINI, *fault(400, "API key not valid."), "not valid"),
        (OPENAI, *fault(401, "Incorrect key: test-key"), "Incorrect key"),
        (OPENAI, *fault(429, "You exceeded your current quota."), "quota"),
        (BEDROCK, 429, {"message": "Too many tokens, please wait."}, "please wait"),
        (BEDROCK, 404, {"Message": f"No such model. Input: {SAID}"}, "No such model"),
        ("lm_studio/local", 404, {"error": "No models are loaded."}, "No models are loaded"),
    ],
)
def test_a_providers_own_trouble_is_shown_and_never_blamed_on_the_request(
    provider, model, status, reply, shown
):
    provider.reply = lambda body: (status, reply)
    with pytest.raises(UnavailableError, match=shown) as caught:
        ask(provider.client(model))
    assert len(provider.bodies) == 1
    assert "pier" not in str(caught.value) and "test-key" not in str(caught.value)


@pytest.mark.parametrize("model", ["lm_studio/local", LOCAL])
@pytest.mark.parametrize(
    "message",
    [
        "The model is loaded with context length of only 4096 tokens, which is not enough.",
        "The number of tokens to keep from the initial prompt is greater than the context length.",
        "Cannot truncate prompt with n_keep (5000) >= n_ctx (4096)",
    ],
)
def test_lm_studios_overflow_is_recognised(provider, model, message):
    provider.reply = lambda body: (400, {"error": message})
    with pytest.raises(TooLargeError):
        ask(provider.client(model))


@pytest.mark.parametrize("reason", ["Unsupported value: 'temperature' must be 1.", "Unsupported parameter."])
def test_a_model_that_refuses_a_temperature_keeps_its_schema(provider, reason):
    provider.reply = lambda body: "temperature" in body and fault(400, reason)
    ask(client := provider.client(LOCAL))
    provider.bodies.clear()
    ask(client)
    assert [format_of(body) for body in provider.bodies] == ["json_schema"]


@pytest.mark.parametrize(("model", "status"), [(CLAUDE, 529), ("anthropic/new", 529), (OPENAI, 500)])
def test_an_overloaded_provider_keeps_its_schema(provider, model, status):
    provider.reply = lambda body: len(provider.bodies) in (1, 3) and fault(status, "Overloaded")
    client = provider.client(model, model_attempts=2)
    for _ in range(3):
        ask(client)
    assert provider.bodies == [provider.bodies[0]] * 5


@pytest.mark.parametrize(("model", "is_zero"), [(GEMINI, False), ("gemini/gemini-2.5-flash-lite", True)])
def test_gemini_3_keeps_its_own_temperature(provider, model, is_zero):
    ask(provider.client(model))
    assert (provider.bodies[0]["generationConfig"].get("temperature") == 0) == is_zero


@pytest.mark.parametrize("model", [CLAUDE, BEDROCK, GEMINI, OPENAI, LOCAL, "lm_studio/local"])
def test_the_reasoning_effort_is_sent_only_when_set(provider, model):
    ask(provider.client(model))
    ask(provider.client(model, reasoning_effort="high"))
    assert ['"high"' in json.dumps(body) for body in provider.bodies] == [False, True]


def test_ollama_gets_one_call_at_a_time_unless_told_otherwise(provider):
    second_came = threading.Barrier(2, timeout=0.5)

    def wait_for_another(body):
        with suppress(threading.BrokenBarrierError):
            second_came.wait()

    provider.reply = wait_for_another
    client = provider.client("ollama/local")
    with ThreadPoolExecutor(3) as pool:
        assert all(reply.ok for reply in pool.map(ask, [client] * 3))
    assert second_came.broken
    assert (client.concurrency, provider.client("ollama/local", concurrency=4).concurrency) == (1, 4)


def doctor(provider, model, **options):
    with Memory(model=model, api_base=provider.settings(model).api_base, api_key="test-key") as memory:
        return [(problem.check, problem.message) for problem in memory.doctor(**options)]


def test_doctor_makes_one_call_and_only_when_asked(provider):
    assert (doctor(provider, CLAUDE), len(provider.bodies)) == ([], 0)
    assert (doctor(provider, CLAUDE, try_model=True), len(provider.bodies)) == ([], 1)


@pytest.mark.parametrize(
    ("model", "reply", "shown"),
    [
        ("anthropic/claude-sonnet-4-5", fault(404, "Gone"), f"2026-11-30. Its successor is {CLAUDE}."),
        (OPENAI, fault(401, "Incorrect key"), "Incorrect key"),
        (LOCAL, (200, chat("Hello there!")), "no complete JSON"),
        (None, None, "No model is set"),
    ],
)
def test_doctor_says_what_is_wrong_with_the_model(provider, model, reply, shown):
    provider.reply = lambda body: reply
    [(check, message)] = doctor(provider, model, try_model=True)
    assert check == "model" and shown in message


def test_doctor_warns_of_a_working_models_last_day(provider, caplog):
    assert doctor(provider, "gpt-4o-mini", try_model=True) == []
    assert "retired on 2027-01-14. Its successor is gpt-6-luna." in caplog.text


def test_a_schema_that_is_refused_costs_no_other_its_own(provider):
    class Intricate(ProbeReply):
        pass

    provider.reply = lambda body: "Intricate" in str(body) and fault(400, "The schema is too complex.")
    client = provider.client(LOCAL)
    for reply_type in (ProbeReply, Intricate, ProbeReply, Intricate):
        client.ask("Reply in JSON.", {"turns": [SAID]}, reply_type, Meter())
    assert [format_of(body) for body in provider.bodies[-2:]] == ["json_schema", "json_object"]
