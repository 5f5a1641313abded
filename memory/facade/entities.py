"""The people, companies, projects, places and topics that facts are about."""

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.pages import Entity
from erstwhile.entities import compiling, merging, names, resolving
from erstwhile.facade.base import Base
from erstwhile.store import entities


class Entities(Base):
    def entities(self, wing: str | None = None, *, namespace: str | None = None) -> list[Entity]:
        """Those with the most facts first. `get(slug)` gives one's page."""
        if wing not in (None, *names.WINGS):
            raise InvalidInputError(f"The wing must be one of {', '.join(names.WINGS)}, not {wing!r}.")
        with self._reading(namespace) as tx:
            return compiling.listed(tx, wing)

    def entity(self, name: str, *, namespace: str | None = None) -> Entity:
        """One of `entities`, by its slug, name or alias."""
        with self._reading(namespace) as tx:
            return compiling.described(tx, [resolving.existing(tx, name)])[0]

    def entity_names(self, *, namespace: str | None = None) -> dict[str, str]:
        """Each entity's name by its slug. Unlike `entities`, it reads no facts."""
        with self._reading(namespace) as tx:
            return entities.names_by_slug(tx)

    def alias(self, slug: str, name: str, *, namespace: str | None = None) -> Entity:
        """Gives an entity another name."""
        with self._writing(namespace) as tx:
            return compiling.described(tx, [merging.add_alias(tx, slug, name)])[0]

    def merge(self, keep: str, other: str, *, namespace: str | None = None) -> Entity:
        """Makes two entities one, under the slug and name of `keep`."""
        with self._writing(namespace) as tx:
            return compiling.described(tx, [merging.merge(tx, keep, other)])[0]

    def unmerge(self, slug: str, *, namespace: str | None = None) -> Entity:
        """Undoes a merge, named by either side. Each gets back its own names and facts."""
        with self._writing(namespace) as tx:
            return compiling.described(tx, [merging.unmerge(tx, slug)])[0]
