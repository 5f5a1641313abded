"""Settings, from arguments, then ERSTWHILE_* variables, then config.toml in the data folder."""

import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from erstwhile.core.errors import InvalidInputError, StorageError
from erstwhile.core.masking import mask_credentials
from erstwhile.core.models.base import ChunkBy

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ERSTWHILE_", env_ignore_empty=True, frozen=True)

    model: str | None = None
    api_base: str | None = None
    api_key: SecretStr | None = None
    model_timeout: float = Field(120, gt=0)
    model_attempts: int = Field(3, ge=1, le=10)
    max_output_tokens: int | None = Field(None, ge=16)
    reasoning_effort: ReasoningEffort | None = None
    concurrency: int = Field(4, ge=1, le=64)
    window_tokens: int = Field(7000, ge=100, le=100_000)
    debounce_seconds: float = Field(30, ge=0, le=86_400)
    max_wait_seconds: float = Field(300, ge=0, le=86_400)
    mask_credentials: bool = True
    embedding_model: str | None = None
    rerank_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    search_merge_strategy: Literal["union", "rrf"] = "union"
    chunk_by: ChunkBy = "heading"
    database_url: str | None = None
    chroma_url: str | None = None
    chroma_api_key: SecretStr | None = None
    chroma_tenant: str = "default_tenant"
    chroma_database: str = "default_database"
    requests_per_minute: int = Field(30_000, ge=1)

    def shown(self) -> dict[str, Any]:
        """Every setting, fit to print."""
        values = self.model_dump(mode="json")
        return {key: mask_credentials(v) if isinstance(v, str) else v for key, v in values.items()}


class SettingArguments(TypedDict, total=False):
    """The settings as keywords of `Memory`, beside `model` and `embedding_model`. None leaves one unset."""

    api_base: str | None
    api_key: str | SecretStr | None
    model_timeout: float | None
    model_attempts: int | None
    max_output_tokens: int | None
    reasoning_effort: ReasoningEffort | None
    concurrency: int | None
    window_tokens: int | None
    debounce_seconds: float | None
    max_wait_seconds: float | None
    mask_credentials: bool | None
    rerank_model: str | None
    search_merge_strategy: Literal["union", "rrf"] | None
    chunk_by: ChunkBy | None
    database_url: str | None
    chroma_url: str | None
    chroma_api_key: str | SecretStr | None
    chroma_tenant: str | None
    chroma_database: str | None
    requests_per_minute: int | None


def find_home(home: str | os.PathLike[str] | None) -> Path:
    if chosen := home or os.environ.get("ERSTWHILE_HOME"):
        return Path(chosen).expanduser().resolve()
    from platformdirs import user_data_path

    return user_data_path("erstwhile")


def make_home(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if home.stat().st_mode & 0o077 and not any(home.iterdir()):
            home.chmod(0o700)  # Only when empty: a folder in use for other things isn't ours to close.
    except OSError as error:
        raise StorageError(f"Can't use {home} as the data folder: {error.strerror}.") from error


def create_private(path: Path) -> None:
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def load_settings(home: Path, arguments: dict[str, Any]) -> Settings:
    given = {key: value for key, value in arguments.items() if value is not None}
    return _validated(_read_config(home) | EnvSettingsSource(Settings)() | given)


def save_setting(home: Path, key: str, value: str | None) -> None:
    """Writes one setting to the config file, or removes it if `value` is None."""
    import tomli_w

    config = _read_config(home)
    if value is not None:
        checked = getattr(_validated({key: value}), key)
        config[key] = value if isinstance(checked, SecretStr) else checked
    elif config.pop(key, None) is None:
        check_setting_name(key)
    make_home(home)
    draft = home / "config.toml.new"
    create_private(draft)
    draft.write_text(tomli_w.dumps(config), encoding="utf-8")
    draft.replace(home / "config.toml")


def check_setting_name(key: str) -> None:
    if key not in Settings.model_fields:
        raise InvalidInputError(
            f"There is no setting {key!r}. There are: {', '.join(Settings.model_fields)}."
        )


def describe_invalid(error: ValidationError) -> str:
    return describe_faults(error.errors())


def describe_faults(faults: Sequence[Any]) -> str:
    """Names each field and its fault, without the value, which may be private."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc'])) or 'value'}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}"
        for fault in faults[:3]
    )


def _validated(values: dict[str, Any]) -> Settings:
    for key in values:
        check_setting_name(key)
    try:
        return Settings(**values)
    except ValidationError as error:
        raise InvalidInputError(f"Bad setting {describe_invalid(error)}.") from None


def _read_config(home: Path) -> dict[str, Any]:
    path = home / "config.toml"
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"{path} can't be read: {error}. Fix or remove the file.") from None
