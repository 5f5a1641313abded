import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, Phase, settings

from erstwhile import Memory
from erstwhile.llm.library import load_litellm
from tests.support.extractor import ToldExtractor
from tests.support.model import ScriptedModel
from tests.support.servers import ChromaServer, Postgres

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],  # Shrinking against real stores takes many minutes.
)
settings.load_profile("quick")

# No test may reach a provider, or the store of whoever runs it.
for name in list(os.environ):
    if name.startswith("ERSTWHILE_") or name.endswith(("_API_KEY", "_API_BASE")):
        del os.environ[name]
load_litellm()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ERSTWHILE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.close()


@pytest.fixture(scope="session")
def chroma_server(tmp_path_factory):
    server = ChromaServer(tmp_path_factory.mktemp("chroma"))
    yield server
    server.close()


@pytest.fixture
def servers(postgres, chroma_server):
    return {"database_url": postgres.new_database(), "chroma_url": chroma_server.url}


@pytest.fixture(params=["embedded", "servers"])
def backend(request):
    """The settings of each back end. Whatever uses `memory` runs on both."""
    return {} if request.param == "embedded" else request.getfixturevalue("servers")


@pytest.fixture
def open_memory(backend):
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Memory(**backend | settings))


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture
def memory(open_memory, model):
    """Extracts with the scripted model."""
    return open_memory(**model.settings)


@pytest.fixture
def told():
    return ToldExtractor()


@pytest.fixture
def guided(open_memory, told):
    """Extracts whatever `told` was told."""
    return open_memory(extractor=told)


@pytest.fixture
def local():
    """An embedded store with the built-in extractor."""
    with Memory() as opened:
        yield opened


@pytest.fixture
def log_to(monkeypatch):
    from erstwhile.integrations.litellm import ErstwhileLogger

    litellm = load_litellm()
    for name in (
        "callbacks",
        "input_callback",
        "success_callback",
        "failure_callback",
        "_async_success_callback",
    ):
        monkeypatch.setattr(litellm, name, [])
    return lambda memory: litellm.callbacks.append(ErstwhileLogger(memory, namespace="acme"))
