import logging

from erstwhile import Memory
from tests.support.model import Reply
from tests.support.processes import python
from tests.support.stores import say

_WITHOUT_NETWORK = """
import sys
attempts = []

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        attempts.append(arguments[1:])
        raise OSError("no network")

sys.addaudithook(refuse)
from erstwhile import Memory
with Memory() as memory:
    assert memory.ingest([{"role": "user", "content": "We decided to use Rust."}]).errors == []
    assert memory.ask("which language did we decide to use?").found
    assert not memory.query("language").degraded
print(attempts, "litellm" in sys.modules)
"""


def test_without_a_named_model_nothing_leaves_the_machine(local, model):
    say(local, "This makes sure that the embedding model is cached.")
    # A key in the environment is not consent.
    provider = {"OPENAI_API_KEY": "scripted", "OPENAI_API_BASE": model.url}
    assert python(_WITHOUT_NETWORK, env=provider).stdout == "[] False\n"


def test_the_data_folder_is_owner_only(local, home):
    say(local, "We use Rust.")
    assert {path.name for path in (home, *home.iterdir()) if path.stat().st_mode & 0o077} == set()


def test_logs_and_stored_errors_hold_no_conversation_or_key(model, caplog):
    caplog.set_level(logging.INFO)
    said = "The walrus account moves to Zanzibar"
    with Memory(**model.settings, model_attempts=1) as memory:
        for reply in (Reply(f"Key scripted-key may not send: {said}", 403), Reply(f"I think {said}")):
            model.intercept = lambda request, reply=reply: reply
            assert say(memory, said).failed
            told = caplog.text + memory.status().model_dump_json()
            assert "Extraction failed" in told
            assert "walrus" not in told and "scripted-key" not in told
