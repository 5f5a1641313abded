"""Where each client keeps its settings, and what Erstwhile's entries in them look like."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from erstwhile.core.scope import Scope
from erstwhile.integrations._installing.files import SettingsFile

SERVER = "erstwhile"
# In seconds. Without one of its own, SessionEnd gets 1.5.
_TIMEOUTS = {"SessionStart": 60, "UserPromptSubmit": 30, "Stop": 60, "PreCompact": 60, "SessionEnd": 30}
_OUR_HOOK = re.compile(r"""(?:^|[\s/\\"'])erstwhile(?:\.exe)?["']? hook(?:\s|$)""")


@dataclass(frozen=True)
class Client:
    file: Path  # Within the project, unless it is absolute.
    section: str = "mcpServers"
    names_type: bool = False


@dataclass(frozen=True)
class Launch:
    """How the client is to run Erstwhile."""

    program: list[str]
    namespace: str | None = None
    home: str | None = None

    def words(self, command: str) -> list[str]:
        options = {"--namespace": self.namespace, "--home": self.home}
        return [
            *self.program,
            command,
            *(word for pair in options.items() if pair[1] for word in pair if word),
        ]


def client_named(name: str) -> Client:
    return {
        "claude-code": Client(Path(".mcp.json"), names_type=True),
        "claude-desktop": Client(
            user_config_path("Claude", False, roaming=True) / "claude_desktop_config.json"
        ),
        "codex": Client(Path(".codex/config.toml"), "mcp_servers"),
        "cursor": Client(Path(".cursor/mcp.json")),
        "gemini-cli": Client(Path(".gemini/settings.json")),
        "vscode": Client(Path(".vscode/mcp.json"), "servers", names_type=True),
        "windsurf": Client(Path.home() / ".codeium/windsurf/mcp_config.json"),
    }[name]


@dataclass(frozen=True)
class Installation:
    """One client's files for one project. Changes stay in memory until each file is saved."""

    client: Client
    project: Path
    servers: SettingsFile | None
    hooks: SettingsFile | None

    @classmethod
    def of(cls, name: str, project: Path, *, hook: bool, mcp: bool, local: bool) -> "Installation":
        client = client_named(name)
        hooks = project / ".claude" / ("settings.local.json" if local else "settings.json")
        return cls(
            client,
            project,
            SettingsFile(project / client.file) if mcp else None,
            SettingsFile(hooks) if hook and name == "claude-code" else None,
        )

    @property
    def changed(self) -> list[SettingsFile]:
        return [file for file in (self.hooks, self.servers) if file and file.is_changed]

    def completed(self, launch: Launch) -> Launch:
        """What isn't given stays as it was installed before, so that installing again strands no memory."""
        before = next(self._installed(), None)
        if before is not None:
            namespace, home = _option(before, "--namespace", "-n"), _option(before, "--home")
        else:
            namespace, home = None if self.client.file.is_absolute() else self.project.name, None
        launch = replace(launch, namespace=launch.namespace or namespace, home=launch.home or home)
        Scope.of(launch.namespace)
        return launch

    def set(self, launch: Launch | None) -> None:
        """None takes Erstwhile out."""
        if self.hooks:
            _set_hooks(self.hooks, launch)
        if self.servers:
            _set_server(self.servers, self.client, launch)

    def _installed(self) -> Iterator[list[str]]:
        for groups in _hook_groups(self.hooks).values() if self.hooks else ():
            for handler in (each for group in groups for each in group["hooks"] if _is_ours(each)):
                with suppress(ValueError):
                    yield shlex.split(handler["command"])
        entry = self.servers.section(self.client.section).get(SERVER) if self.servers else None
        if isinstance(entry, Mapping) and isinstance(entry.get("args"), list):
            yield [str(word) for word in entry["args"]]


def _option(words: list[str], *flags: str) -> str | None:
    for word, following in zip(words, [*words[1:], None], strict=False):
        flag, equals, value = word.partition("=")
        if flag in flags:
            return value if equals else following
    return None


def _set_server(file: SettingsFile, client: Client, launch: Launch | None) -> None:
    servers = file.section(client.section)
    if not isinstance(servers.get(SERVER, {}), Mapping):
        raise file.unexpected(SERVER)
    if launch:
        command, *arguments = launch.words("mcp")
        entry = {**({"type": "stdio"} if client.names_type else {}), "command": command, "args": arguments}
        if SERVER in servers:
            servers[SERVER].update(entry)  # It may have an environment, with a model's key.
        else:
            servers[SERVER] = entry
    elif servers.pop(SERVER, None) is None:
        return
    file.put_section(client.section, servers)


def _hook_groups(file: SettingsFile) -> dict[str, list[dict[str, Any]]]:
    events: dict[str, list[dict[str, Any]]] = file.section("hooks")
    for event, groups in events.items():
        if not isinstance(groups, list) or not all(
            isinstance(group, dict) and isinstance(group.get("hooks"), list) for group in groups
        ):
            raise file.unexpected(f"hooks.{event}")
    return events


def _is_ours(handler: object) -> bool:
    return isinstance(handler, dict) and bool(_OUR_HOOK.search(str(handler.get("command"))))


def _set_hooks(file: SettingsFile, launch: Launch | None) -> None:
    events = _hook_groups(file)
    if not launch and not events:
        return
    for event in dict.fromkeys([*events, *_TIMEOUTS]):
        before = events.get(event, [])
        groups = [
            group | {"hooks": kept}
            for group in before
            if (kept := [each for each in group["hooks"] if not _is_ours(each)]) or not group["hooks"]
        ]
        if launch and event in _TIMEOUTS:
            command = shlex.join(launch.words("hook"))
            groups.append({"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUTS[event]}]})
        if groups:
            events[event] = groups
        elif before:
            del events[event]
    file.put_section("hooks", events)
