"""The list of action items."""

from dataclasses import dataclass
from typing import get_args

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.base import ActionState
from erstwhile.core.models.pages import Page
from erstwhile.core.times import now
from erstwhile.entities import resolving
from erstwhile.entities.names import PEOPLE
from erstwhile.store import selections, views
from erstwhile.store.database import Tx
from erstwhile.store.listing import Listing, PageFilter, Viewpoint


@dataclass(frozen=True)
class WantedActions:
    owner: str | None
    state: ActionState | None
    overdue: bool
    due_before: int | None
    as_of: int | None
    about: str | None


def listed(tx: Tx, wanted: WantedActions, limit: int | None, offset: int) -> list[Page]:
    if wanted.state not in (None, *get_args(ActionState)):
        raise InvalidInputError(
            f"The state must be one of {', '.join(get_args(ActionState))}, not {wanted.state!r}."
        )
    view = Viewpoint(as_of=wanted.as_of)
    versions = selections.actions(
        tx,
        PageFilter(entity_ids=resolving.ids_for(tx, wanted.about)),
        Listing(view, "due", limit, offset),
        wanted.state,
        owner_ids=resolving.ids_for(tx, wanted.owner, wing=PEOPLE),
        due_by=wanted.due_before,
        overdue_at=(view.moment or now()) if wanted.overdue else None,
    )
    return [
        page.model_copy(update={"overdue": version.is_overdue_at(view.moment or now())})
        for version, page in zip(versions, views.to_pages(tx, versions), strict=True)
    ]
