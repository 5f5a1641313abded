"""A scripted chat model on loopback, which real litellm talks to. It proves plumbing, never accuracy."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from erstwhile.prompts import load_prompt


@dataclass
class Reply:
    content: object = None
    status: int = 200
    finish_reason: str = "stop"
    headers: dict = field(default_factory=dict)


@dataclass
class Known:
    quote: str
    text: str
    topic: str
    kind: str
    relation: str
    rationale: str | None


class ScriptedModel:
    """Extracts the facts that it was told of, and relates those that share a topic.

    Replies in `next` are sent first. `intercept` sees every request, and may return a reply or block.
    """

    def __init__(self):
        self.known, self.next, self.requests = [], [], []
        self.intercept = lambda request: None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self._server.daemon_threads = True
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.settings = {"model": "openai/scripted", "api_base": self.url, "api_key": "scripted-key"}
        self.environment = {f"ERSTWHILE_{name.upper()}": value for name, value in self.settings.items()}

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def knows(self, quote, topic, *, text=None, kind="fact", relation="supersedes", rationale=None):
        self.known.append(Known(quote, text or quote, topic, kind, relation, rationale))
        return quote

    def calls(self, prompt):
        return [request["data"] for request in self.requests if request["prompt"] == prompt]

    def everything_sent(self):
        return json.dumps([request["body"] for request in self.requests], ensure_ascii=False)

    def _answer(self, body):
        system, data = body["messages"][0]["content"], body["messages"][-1]["content"]
        prompt = next(
            (name for name in ("extract", "reconcile", "answer") if load_prompt(name) == system), "chat"
        )
        data = data if prompt == "chat" else json.JSONDecoder().raw_decode(body["messages"][1]["content"])[0]
        request = {"prompt": prompt, "data": data, "body": body, "at": time.monotonic()}
        self.requests.append(request)
        if reply := self.intercept(request) or (self.next.pop(0) if self.next else None):
            return reply if isinstance(reply, Reply) else Reply(reply)
        if prompt == "extract":
            return Reply({"facts": self._facts(data)})
        return Reply({"verdicts": self._verdicts(data)} if prompt == "reconcile" else "Noted.")

    def _facts(self, data):
        return [
            {
                "text": known.text,
                "kind": known.kind,
                "topic": known.topic,
                "rationale": known.rationale,
                "evidence": [{"turn": turn["turn"], "quote": known.quote}],
            }
            for turn in data["turns"]
            for known in self.known
            if known.quote in turn["text"] and turn["role"] == "user"
        ]

    def _verdicts(self, data):
        by_text = {known.text: known for known in self.known}
        shown = {fact["id"]: by_text.get(fact["text"]) for fact in data["known"] + data["new"]}
        verdicts = []
        for new in data["new"]:
            known = shown[new["id"]]
            rivals = [id_ for id_ in new["candidates"] if shown[id_] and shown[id_].topic == known.topic]
            relation = "new" if not rivals else "duplicate" if shown[max(rivals)] is known else known.relation
            verdicts.append({"id": new["id"], "relation": relation, "targets": sorted(rivals)[-1:]})
        return verdicts

    def _handler(self):
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                reply = model._answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))
                payload = json.dumps(_payload(reply)).encode()
                with suppress(ConnectionError):  # The caller may have been killed.
                    self.send_response(reply.status)
                    for name, value in {"content-type": "application/json", **reply.headers}.items():
                        self.send_header(name, value)
                    self.send_header("content-length", str(len(payload)))
                    self.end_headers()
                    self.wfile.write(payload)

            def log_message(self, *_):
                pass

        return Handler


def _payload(reply):
    if reply.status != 200:
        return {"error": {"message": reply.content or "scripted failure", "type": "error"}}
    content = reply.content if isinstance(reply.content, str | None) else json.dumps(reply.content)
    message = {"role": "assistant", "content": content}
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
        "usage": {"prompt_tokens": 80, "completion_tokens": 20, "total_tokens": 100},
    }
