"""The base of every table's model. Times are microseconds since 1970."""

from typing import Any, ClassVar, Self

import sqlalchemy as sa
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from erstwhile.store.dialect import ID


class Row(SQLModel, registry=registry()):  # The default registry is shared with the host application.
    model_config = {"defer_build": True}  # Most are only ever used for their tables.
    __table__: ClassVar[sa.Table]

    @classmethod
    def of(cls, row: sa.Row[*tuple[Any, ...]]) -> Self:
        """Skips validation, which the row passed on its way in."""
        return cls.model_construct(**row._asdict())

    @classmethod
    def all_of(cls, result: sa.Result[*tuple[Any, ...]]) -> list[Self]:
        """For rows that have every field. Restoring each as pickle does takes a fifth of the time of `of`."""
        names, made = tuple(result.keys()), []
        for row in result.all():
            made.append(record := cls.__new__(cls))
            record.__setstate__(
                {"__dict__": dict(zip(names, row, strict=True)), "__pydantic_fields_set__": set(names)}
                | {"__pydantic_extra__": None, "__pydantic_private__": None}
            )
        return made

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


def key() -> Any:
    return Field(default=0, sa_column=sa.Column(ID, primary_key=True))


def owned_by(table: str, *, nullable: bool = False, index: bool = True) -> Any:
    column = sa.Column(ID, sa.ForeignKey(f"{table}.id"), nullable=nullable, index=index)
    return Field(default=None if nullable else 0, sa_column=column)


def big(default: int | None = 0) -> Any:
    return Field(default=default, sa_type=sa.BigInteger)


def json_of(factory: type[list[Any]] | type[dict[str, Any]]) -> Any:
    return Field(default_factory=factory, sa_type=sa.JSON)


def word(default: str | None = None) -> Any:
    """For a Literal, for which SQLModel knows no column type."""
    return Field(default=default, sa_type=sa.String)
