"""A client's settings file, in JSON or TOML."""

import json
import re
import shutil
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from erstwhile.core.errors import InvalidInputError


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
            self.settings = self._parsed()
        except (ValueError, RecursionError) as error:
            kind = "TOML" if path.suffix == ".toml" else "plain JSON, without comments"
            raise InvalidInputError(f"{path} is not {kind}: {error}. Nothing was changed.") from None
        if not isinstance(self.settings, MutableMapping):
            raise InvalidInputError(f"{path} doesn't hold an object of settings. Nothing was changed.")

    @property
    def is_changed(self) -> bool:
        return bool(self.settings != self._parsed())

    def section(self, name: str) -> Any:
        """A mapping at the top, which stays out of the file until `put_section`."""
        if not isinstance(section := self.settings.get(name, {}), MutableMapping):
            raise self.unexpected(name)
        return section

    def put_section(self, name: str, section: Any) -> None:
        if not section:
            self.settings.pop(name, None)
        elif name not in self.settings:
            self.settings[name] = section

    def unexpected(self, name: str) -> InvalidInputError:
        return InvalidInputError(f"{self.path}: {name!r} is not in its usual form. Nothing was changed.")

    def rendered(self) -> str:
        if self.path.suffix == ".toml":
            return str(self.settings.as_string())
        indent = re.search(r"^[ \t]+", self._text, re.MULTILINE)
        return json.dumps(self.settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"

    def save(self) -> None:
        """All at once. A link stays a link, and a private file stays private."""
        target = self.path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f"{target.name}.erstwhile")
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        draft.write_text(self.rendered(), encoding="utf-8", errors="backslashreplace")
        draft.replace(target)

    def _parsed(self) -> Any:
        if self.path.suffix == ".toml":
            import tomlkit

            return tomlkit.parse(self._text)
        return json.loads(self._text) if self._text.strip() else {}
