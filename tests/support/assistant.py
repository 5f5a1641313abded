"""A host application's model on loopback, with OpenAI's chat and Responses APIs. It always says "Noted."."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

_PIECES = ("No", "ted.")


class Assistant:
    def __init__(self):
        self.requests = requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                requests.append(body := json.loads(self.rfile.read(int(self.headers["content-length"]))))
                whole, events = _response() if self.path.endswith("/responses") else _completion()
                stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
                payload = (stream if body.get("stream") else json.dumps(whole)).encode()
                self.send_response(200)
                self.send_header(
                    "content-type", "text/event-stream" if body.get("stream") else "application/json"
                )
                self.send_header("content-length", str(len(payload)))
                self.end_headers()
                self.wfile.write(payload)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.daemon_threads = True
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.settings = {"model": "openai/gpt-4o", "api_base": self.url, "api_key": "scripted-key"}

    @property
    def last_prompt(self):
        return json.dumps(self.requests[-1])

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _completion():
    common = {"id": f"chat-{uuid4()}", "created": 1, "model": "gpt-4o"}
    choice = {"index": 0, "message": {"role": "assistant", "content": "Noted."}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 8, "completion_tokens": 2, "total_tokens": 10}
    deltas = [{"delta": {"role": "assistant", "content": piece}} for piece in _PIECES]
    chunks = [
        common | {"object": "chat.completion.chunk", "choices": [{"index": 0, **delta}]}
        for delta in (*deltas, {"delta": {}, "finish_reason": "stop"})
    ]
    return common | {"object": "chat.completion", "choices": [choice], "usage": usage}, chunks


def _response():
    text = {"type": "output_text", "text": "Noted.", "annotations": []}
    message = {
        "type": "message",
        "id": f"m-{uuid4()}",
        "role": "assistant",
        "status": "completed",
        "content": [text],
    }
    whole = {
        "id": f"resp-{uuid4()}",
        "object": "response",
        "created_at": 1,
        "model": "gpt-4o",
        "status": "completed",
        "output": [{"type": "reasoning", "id": "r", "summary": []}, message],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
    }
    place = {"item_id": message["id"], "output_index": 1, "content_index": 0}
    deltas = [{"type": "response.output_text.delta", "delta": piece, **place} for piece in _PIECES]
    return whole, [*deltas, {"type": "response.completed", "response": whole}]
