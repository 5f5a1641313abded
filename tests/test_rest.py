import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2

from erstwhile import Memory
from erstwhile.core import limits
from erstwhile.server.app import ROUTERS
from erstwhile.server.guard import OPEN_PATHS
from tests.support.model import Reply
from tests.support.processes import environment_of, erstwhile, erstwhile_json, eventually, run, serving
from tests.support.stores import files_holding, say, user

TURN = {"session_id": "call", "role": "user", "content": "We'll charge $40 a seat."}


@contextmanager
def client_of(*arguments, **settings):
    with (
        serving(*arguments, env=environment_of(settings)) as server,
        httpx2.Client(base_url=server.url, timeout=60) as client,
    ):
        yield client


def bearing(key):
    return {"Authorization": f"Bearer {key.secret}"}


def test_the_whole_job_over_rest(backend):
    with client_of(**backend) as client:
        client.params = {"namespace": "acme"}

        def post(path, **body):
            return client.post(f"/v1/{path}", json=body).raise_for_status()

        assert "'namspace'" in client.post("/v1/turns", json=TURN, params={"namspace": "a"}).json()["detail"]
        assert "Content-Type" in client.post("/v1/turns", data=TURN).json()["detail"]
        post("turns", **TURN)
        post("sessions/close", session_id="call")
        [fact] = eventually(lambda: client.get("/v1/pages").json()["items"])
        assert (
            post("ingest", messages=[user("Change of plan: $55 a seat.")], process=True).json()["superseded"]
            == 1
        )
        hits = post("query", query="seat price", include_superseded=True).json()["results"]
        assert [hit["status"] for hit in hits] == ["current", "superseded"]
        first = client.get(f"/v1/history/{fact['slug']}", params={"limit": 1}).json()
        rest_of = client.get(f"/v1/history/{fact['slug']}", params={"offset": first["next_offset"]}).json()
        assert ([v["version"] for v in first["items"] + rest_of["items"]], rest_of["next_offset"]) == (
            [1, 2],
            None,
        )
        form = client.post("/v1/ingest/file", files={"file": b"User: Hi\nAssistant: Hello\n"})
        assert form.is_client_error
        assert "--data-binary" in form.text
        assert client.post("/v1/ingest/file", content=b"User: Hi\nAssistant: Hello\n").json()["turns"] == 2
        export = client.get("/v1/export").content
        assert client.post("/v1/import", content=export, params={"namespace": "copy"}).json()["versions"] == 2
        assert "erstwhile_facts 1.0" in client.get("/metrics").text
        assert post("erase", everything=True).json()["turns"] == 4
        assert client.get(f"/v1/pages/{fact['slug']}").status_code == 404


def every_route():
    """Asked of the routers, so that a new route is walked without anyone listing it."""
    routes = [route for router in ROUTERS for route in router.routes]
    return [
        (method, route.path) for route in routes for method in route.methods if route.path not in OPEN_PATHS
    ]


def attempt(client, spec, method, path, slug, headers, **params):
    """A well-formed request that names the other client's page, session and words."""
    values = {"slug": slug, "keep": slug, "other": slug, "session_id": "talk-1", "role": "user", "version": 1}
    values |= {"messages": [user("price")], "everything": True}
    operation = spec["paths"].get(path.replace(":path", ""), {}).get(method.lower())
    options = {"data": {**values, "text": "price", "messages": ""}} if method == "POST" else {}
    if operation and (body := operation.get("requestBody", {}).get("content", {}).get("application/json")):
        schema = spec["components"]["schemas"].get(body["schema"].get("$ref", "").rpartition("/")[2], {})
        names = schema.get("required") or {"pattern", "everything"} & schema.get("properties", {}).keys()
        options = {"json": {name: values.get(name, "price") for name in names}}
    params |= {"slug": slug, "session_id": "talk-1", "q": "price"}
    return client.request(
        method, path.replace("{slug:path}", slug), params=params, headers=headers, **options
    )


def test_no_route_opens_to_another_clients_key(local):
    say(local, "The buffalo price is $40.", namespace="borealis")
    local.remember("The global buffalo price is $1.")
    [theirs] = before = local.list_pages(namespace="borealis")
    key, reader = (local.create_key(namespace="acme", read_only=read_only) for read_only in (False, True))
    with client_of("--no-worker") as client:
        spec = client.get("/openapi.json").json()
        assert {path for path in spec["paths"] if path not in OPEN_PATHS} <= {
            p.replace(":path", "") for _, p in every_route()
        }
        for method, path in every_route():
            route = (client, spec, method, path, theirs.slug)
            assert attempt(*route, {}).status_code == 401, path
            assert attempt(*route, bearing(key), namespace="borealis").status_code == 403, path
            own = attempt(*route, bearing(key))
            assert own.status_code < 500, path
            assert "buffalo price is" not in own.text and "borealis" not in own.text, path
            writes = method == "POST" and path not in ("/v1/query", "/v1/search", "/v1/grep", "/v1/ask")
            assert (attempt(*route, bearing(reader)).status_code == 403) == writes, path
        with_global = {"query": "price", "include_global": True}
        assert client.post("/v1/search", json=with_global, headers=bearing(key)).status_code == 403
        assert client.post("/mcp", json={}).status_code == 401
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": "memory_add_turn", "arguments": TURN},
        }
        accepting = {"Accept": "application/json, text/event-stream"}
        assert "read-only" in client.post("/mcp", json=call, headers=bearing(reader) | accepting).text
    assert local.list_pages(namespace="borealis", include_superseded=True) == before


def test_keys_are_stored_hashed_and_revoked_at_once(home):
    with client_of() as client:
        assert client.get("/v1/pages").status_code == 200
        key = erstwhile_json("key", "create", "--namespace", "acme")
        headers = {"Authorization": f"Bearer {key['secret']}"}
        assert [client.get("/v1/pages", headers=each).status_code for each in ({}, headers)] == [401, 200]
        assert (files_holding(home, key["secret"]), erstwhile_json("key", "list")[0]["secret"]) == ([], None)
        erstwhile("key", "revoke", key["id"])
        assert [client.get("/v1/pages", headers=each).status_code for each in ({}, headers)] == [401, 401]


def test_foreign_hosts_origins_and_excess_are_refused(tmp_path):
    (tmp_path / "private.txt").write_text("User: walrus\nAssistant: yes\n")
    with client_of("--allow-host", "memory.example", requests_per_minute=20) as client:
        hosts = ("other.example", "memory.example", "localhost")
        assert [client.get("/v1/pages", headers={"Host": host}).status_code for host in hosts] == [
            421,
            200,
            200,
        ]
        assert (
            client.post("/v1/turns", json=TURN, headers={"Origin": "https://other.example"}).status_code
            == 403
        )
        assert client.post("/v1/ingest", json={"messages": str(tmp_path / "private.txt")}).status_code == 422
        assert client.post("/v1/turns", content=b" " * (limits.BODY_BYTES + 1)).status_code == 413
        refused = eventually(lambda: (reply := client.get("/v1/pages")).status_code == 429 and reply)
        assert int(refused.headers["retry-after"]) >= 1
    assert erstwhile_json("namespace", "list") == []


def test_health_reports_a_stuck_backlog(model):
    model.intercept = lambda request: Reply(status=401)
    with client_of(**model.settings, debounce_seconds=0) as client:
        assert client.get("/health").json()["status"] == "ok"
        client.post("/v1/turns", json=TURN)
        assert eventually(lambda: client.get("/health").json()["status"] == "stuck")


def test_shutdown_returns_work_in_flight_to_the_queue(model, local):
    local.add_turn(**TURN)
    local.close_session("call")
    model.intercept = lambda request: eventually(lambda: server.poll() is not None) and None
    with serving(env=model.environment) as server:
        eventually(lambda: model.requests)
        server.send_signal(signal.SIGTERM)
        assert (server.communicate(timeout=60)[1], server.returncode) == ("", 0)
    assert (local.status().failed, local.process().facts) == (0, 1)


def test_the_server_watches_collections(local, tmp_path):
    (tmp_path / "notes").mkdir()
    local.add_collection("notes", tmp_path / "notes")
    with client_of() as client:
        (tmp_path / "notes" / "new.md").write_text("Narwhals sing.")
        assert eventually(lambda: client.get("/v1/pages/new").json().get("content")) == "Narwhals sing."


def test_schemathesis_finds_no_server_error(backend, tmp_path):
    with Memory(**backend) as memory:
        say(memory, TURN["content"])
    with serving("--no-worker", env=environment_of(backend)) as server:
        checks = "not_a_server_error,response_schema_conformance"
        options = ("--checks", checks, "--seed", "1", "--max-examples", "15", "--phases", "coverage,fuzzing")
        program = Path(sys.executable).with_name("schemathesis")
        run(
            program,
            "run",
            f"{server.url}/openapi.json",
            *options,
            "--request-timeout=120",
            "--suppress-health-check=all",
            cwd=tmp_path,
        )
