"""Subjects, validity apart from when a thing was said, action items, rejected facts and spending."""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_TERM = sa.String().with_variant(sa.String(collation="C"), "postgresql")
_BIG, _INT, _TEXT = sa.BigInteger(), sa.Integer(), sa.String()
_FOREVER = 2**62


def upgrade() -> None:
    _add_columns()
    _create_tables()
    _create_indexes()
    _fill_columns()
    _freeze_text_alone()


def _optional(name: str, of: sa.types.TypeEngine[Any]) -> sa.Column[Any]:
    return sa.Column(name, of, nullable=True)


def _required(name: str, of: sa.types.TypeEngine[Any], default: Any = None) -> sa.Column[Any]:
    return sa.Column(name, of, nullable=False, server_default=default)


def _key(name: str, of: sa.types.TypeEngine[Any]) -> sa.Column[Any]:
    return sa.Column(name, of, primary_key=True)


def _owner(name: str, table: str) -> sa.Column[Any]:
    return sa.Column(name, _ID, sa.ForeignKey(f"{table}.id"), nullable=False)


def _add_columns() -> None:
    added = {
        "namespaces": [
            _required("cost", sa.Float(), "0"),
            _required("clock", _BIG, "0"),
            _optional("instructions", _TEXT),
            _optional("daily_tokens", _BIG),
            _required("needs_upgrade", sa.Boolean(), sa.true()),
            _optional("uploader", _TEXT),
            *(_required(name, _BIG, "0") for name in ("packed_count", "packed_revision", "upload_until")),
            *(_optional(name, _BIG) for name in ("last_session", "last_turn")),
        ],
        "turns": [_required("ordered_at", _BIG, "0")],
        "jobs": [_required("outages", _INT, "0")],
        "versions": [
            *(_optional(name, _TEXT) for name in ("basis", "occurred_precision", "state")),
            *(_optional(name, _BIG) for name in ("ended_at", "expires_at", "occurred_at", "owner_id", "due")),
            *(_required(name, _BIG, "0") for name in ("said_at", "placed_at")),
            _required("importance", _INT, "0"),
        ],
        "citations": [_optional("start", _INT), _required("asserts", sa.Boolean(), sa.true())],
        "passages": [
            _required(name, _BIG, "0") for name in ("said_at", "ended_at", "expires_at", "occurred_at")
        ],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)


def _create_tables() -> None:
    op.create_table(
        "spending",
        _key("namespace_id", _BIG),
        _key("day", _INT),
        _required("calls", _BIG),
        _required("tokens", _BIG),
        _required("cost", sa.Float()),
    )
    op.create_table(
        "passage_blocks",
        _key("namespace_id", _BIG),
        _key("number", _INT),
        _required("epoch", _TEXT),
        _required("revision", _BIG),
        _required("numbers", sa.LargeBinary()),
    )
    op.create_table(
        "outdated_terms",
        _key("namespace_id", _BIG),
        _key("term", _TERM),
        _key("version_id", _BIG),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "entities",
        _key("id", _ID),
        _owner("namespace_id", "namespaces"),
        *(_required(name, _TEXT) for name in ("slug", "name", "wing")),
        _optional("merged_into", _BIG),
        _optional("merged_via", _BIG),
        sa.UniqueConstraint("namespace_id", "slug"),
    )
    op.create_table(
        "entity_names",
        _key("id", _ID),
        _owner("namespace_id", "namespaces"),
        _owner("entity_id", "entities"),
        *(_required(name, _TEXT) for name in ("name", "folded", "kind")),
    )
    op.create_table(
        "subjects",
        _key("version_id", _BIG),
        _key("entity_id", _BIG),
        _required("namespace_id", _BIG),
        _required("position", _INT),
    )
    op.create_table(
        "rejections",
        _key("id", _ID),
        _owner("namespace_id", "namespaces"),
        _owner("turn_id", "turns"),
        *(_required(name, _TEXT) for name in ("text", "quote", "reason", "extractor")),
        _optional("detail", _TEXT),
        _required("rejected_at", _BIG),
    )


def _create_indexes() -> None:
    op.drop_index("ix_jobs_order", "jobs")
    for table, name, *columns in (
        ("versions", "kind", "namespace_id", "kind", "importance", "said_at"),
        ("versions", "state", "namespace_id", "state", "due", "said_at"),
        ("versions", "open", "namespace_id", "state", "said_at"),
        ("versions", "importance", "namespace_id", "importance", "said_at"),
        ("versions", "holding", "namespace_id", "valid_to", "status", "kind"),
        ("versions", "said", "namespace_id", "said_at"),
        ("versions", "ended", "namespace_id", "ended_at"),
        ("versions", "starting", "namespace_id", "valid_from"),
        ("versions", "occurred", "namespace_id", "occurred_at"),
        ("jobs", "turn", "namespace_id", "said_at", "id"),
        ("turns", "speaker", "namespace_id", "speaker"),
        ("turns", "said", "namespace_id", "said_at"),
        ("outdated_terms", "version_id", "version_id"),
        ("entities", "merged_into", "merged_into"),
        ("entity_names", "entity_id", "entity_id"),
        ("entity_names", "folded", "namespace_id", "folded"),
        ("subjects", "entity", "namespace_id", "entity_id", "version_id"),
        ("rejections", "namespace_id", "namespace_id"),
        ("rejections", "turn_id", "turn_id"),
    ):
        op.create_index(f"ix_{table}_{name}", table, columns)


def _fill_columns() -> None:
    """Format 1 had one time for all of these. One in the future is ordered as of now."""
    now = time.time_ns() // 1000

    def so_far(column: str) -> str:
        return f"CASE WHEN {column} > {now} THEN {now} ELSE {column} END"

    for statement in (
        "UPDATE namespaces SET published_count = 0",  # Embedded Chroma refills, in a folder for each.
        f"UPDATE turns SET ordered_at = {so_far('said_at')}",
        f"UPDATE citations SET said_at = {now} WHERE said_at > {now}",
        """UPDATE citations SET asserts = FALSE
           WHERE turn_id IN (SELECT id FROM turns WHERE role <> 'user')""",
        f"""UPDATE versions SET
            placed_at = {so_far("valid_from")},
            ended_at = {so_far("valid_to")},
            said_at = COALESCE(
                (SELECT MAX(mistake.valid_to) FROM versions AS mistake WHERE mistake.successor_id = versions.id
                 AND mistake.ending = 'corrected' AND mistake.valid_to > versions.valid_from),
                valid_from),
            basis = CASE WHEN kind IS NOT NULL THEN 'stated' END,
            state = CASE WHEN kind = 'action_item' THEN 'open' END""",
        f"""UPDATE passages SET
            said_at = valid_from, occurred_at = valid_from, ended_at = valid_to, expires_at = {_FOREVER}""",
    ):
        op.execute(statement)


def _freeze_text_alone() -> None:
    """Extracting again may now learn when a version began, so `valid_from` is no longer frozen."""
    trigger = "CREATE TRIGGER frozen_versions BEFORE UPDATE OF content, number, page_id ON versions"
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP TRIGGER frozen_versions")
        op.execute(
            f"{trigger} WHEN NOT EXISTS (SELECT 1 FROM scrubs) "
            "BEGIN SELECT RAISE(ABORT, 'versions are immutable'); END"
        )
    else:
        op.execute("DROP TRIGGER frozen_versions ON versions")
        op.execute(f"{trigger} FOR EACH ROW EXECUTE FUNCTION erstwhile_refuse_change()")
