"""`erstwhile install` adds to a client's settings, and keeps all else."""

import json
import shlex
import subprocess
import tomllib

import pytest
from typer.testing import CliRunner

from erstwhile import InvalidInputError
from erstwhile.cli.app import app

THEIRS = {"type": "command", "command": "say fertig ✓"}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (folder := tmp_path / "my app").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "user" / ".config"))
    return folder


def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_installing_twice_and_uninstalling_keep_what_was_there(project):
    before = {"permissions": {"allow": ["Bash(ls)"]}, "hooks": {"Stop": [{"hooks": [THEIRS]}]}}
    settings = write(
        project / ".claude/settings.json", text := json.dumps(before, indent=4, ensure_ascii=False)
    )
    settings.chmod(0o600)
    run("install", "claude-code", "--dry-run")
    assert settings.read_text() == text and not (project / ".mcp.json").exists()
    for _ in range(2):
        run("install", "claude-code")
    hooks = json.loads(settings.read_text())["hooks"]
    assert {"SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"} <= hooks.keys()
    assert len(hooks["Stop"]) == 2 and hooks["Stop"][0] == {"hooks": [THEIRS]}
    run("uninstall", "claude-code")
    assert settings.read_text().strip() == text and settings.stat().st_mode & 0o777 == 0o600
    assert json.loads((project / ".mcp.json").read_text()) == {}


def test_the_installed_hook_runs_without_our_environment(project, local):
    local.remember("We deploy on Fridays.", namespace="my app")
    run("install", "claude-code", "--local", "--no-mcp")
    [group] = json.loads((project / ".claude/settings.local.json").read_text())["hooks"]["SessionStart"]
    event, command = '{"hook_event_name": "SessionStart"}', group["hooks"][0]["command"]
    assert "Fridays" in subprocess.check_output(command, shell=True, input=event, text=True, env={"PATH": ""})


def test_an_earlier_hook_is_replaced_and_its_namespace_kept(project):
    old = {"type": "command", "command": "erstwhile hook --namespace my-project"}
    settings = write(
        project / ".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [old, THEIRS]}]}})
    )
    run("install", "claude-code", "--command", "uv run erstwhile")
    theirs, ours = json.loads(settings.read_text())["hooks"]["Stop"]
    assert theirs["hooks"] == [THEIRS]
    assert (
        shlex.split(ours["hooks"][0]["command"])[:6] == "uv run erstwhile hook --namespace my-project".split()
    )


@pytest.mark.parametrize(
    ("client", "file", "section"),
    [
        ("claude-code", ".mcp.json", "mcpServers"),
        ("cursor", ".cursor/mcp.json", "mcpServers"),
        ("vscode", ".vscode/mcp.json", "servers"),
        ("gemini-cli", ".gemini/settings.json", "mcpServers"),
        ("windsurf", "../user/.codeium/windsurf/mcp_config.json", "mcpServers"),
        ("claude-desktop", "../user/.config/Claude/claude_desktop_config.json", "mcpServers"),
    ],
)
def test_each_client_gets_the_server_beside_its_others(project, home, client, file, section):
    servers = {"other": {"command": "x"}, "erstwhile": {"command": "old", "env": {"A": "1"}}}
    path = write(project / file, json.dumps({section: servers}))
    run("install", client, "-n", "acme", "--command", "erstwhile")
    other, ours = json.loads(path.read_text())[section].values()
    assert (other, ours["command"], ours["env"]) == ({"command": "x"}, "erstwhile", {"A": "1"})
    assert ours["args"] == ["mcp", "--namespace", "acme", "--home", str(home)]


@pytest.mark.parametrize("before", ['# Mine\nmodel = "o3"\n', '[mcp_servers.other]\ncommand = "x"  # Mine\n'])
def test_codexs_toml_keeps_its_comments(project, before):
    path = write(project / ".codex/config.toml", before)
    run("install", "codex")
    run("install", "codex", "-n", "acme")
    assert "acme" in tomllib.loads(path.read_text())["mcp_servers"]["erstwhile"]["args"]
    assert "# Mine" in path.read_text()
    run("uninstall", "codex")
    assert path.read_text().strip() == before.strip()


@pytest.mark.parametrize("text", ["{ // mine\n}", "[]", '{"hooks": []}', '{"hooks": {"Stop": [1]}}'])
def test_settings_that_are_not_understood_are_left_alone(project, text):
    path = write(project / ".claude/settings.json", text)
    with pytest.raises(InvalidInputError, match=r"settings\.json.*Nothing was changed"):
        run("install", "claude-code")
    assert path.read_text() == text and not (project / ".mcp.json").exists()
