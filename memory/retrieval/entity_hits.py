"""Ranks entities by the facts about them that a query finds."""

from collections.abc import Sequence
from contextlib import suppress

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.pages import Hit
from erstwhile.entities import compiling, names, resolving
from erstwhile.language.terms import terms
from erstwhile.language.word_classes import STOP_WORDS
from erstwhile.retrieval.hits import Found, as_hit
from erstwhile.retrieval.options import SearchOptions
from erstwhile.store.database import Tx

FACTS_READ = 60
_DECIDING = 3
_FURTHER_FACT_SHARE = 0.1
_BYSTANDER_DISCOUNT = 0.35  # For a subject that the fact isn't chiefly about.
_STILL_DECIDING = 0.6
_MOST_EVIDENCE = 1 + _FURTHER_FACT_SHARE * (_DECIDING - 1)


def wings_asked_for(options: SearchOptions) -> Sequence[str]:
    wing = (options.wing or "").lower()
    if wing:
        return [wing] * (wing in names.WINGS and (not options.types or "entity" in options.types))
    return names.WINGS if "entity" in options.types else ()


def from_facts(
    tx: Tx, text: str, facts: Sequence[Found], wings: Sequence[str], options: SearchOptions
) -> list[Found]:
    """`facts` are best first."""
    evidence: dict[str, list[tuple[float, Found]]] = {}
    for entry in facts:
        subjects = [slug for slug in entry.hit.about if slug.partition("/")[0] in wings]
        for slug in subjects:
            discount = _BYSTANDER_DISCOUNT * (
                slug != subjects[0] if len(wings) == 1 else slug != entry.hit.about[0]
            )
            evidence.setdefault(slug, []).append((entry.hit.score * (1 - discount), entry))
    ranked = [
        _entity_hit(tx, slug, sorted(scored, key=lambda each: -each[0])) for slug, scored in evidence.items()
    ]
    ranked.sort(key=lambda entry: -entry.hit.score)
    if named := _named_outright(tx, text, wings, options):
        return [Found(named), *(entry for entry in ranked if entry.hit.slug != named.slug)]
    return ranked


def _entity_hit(tx: Tx, slug: str, scored: Sequence[tuple[float, Found]]) -> Found:
    top, best = scored[0]
    further = [(score, entry) for score, entry in scored[1:_DECIDING] if score >= _STILL_DECIDING * top > 0]
    deciding = [best.hit, *(entry.hit for _, entry in further)]
    entity = resolving.at_slug(tx, slug)
    hit = Hit(
        slug=slug,
        title=entity.name if entity else slug,
        summary=" ".join(fact.summary for fact in deciding),
        wing=slug.partition("/")[0],
        type="entity",
        namespace=best.hit.namespace,
        status="current",
        version=1,
        valid_from=best.hit.valid_from,
        said_at=best.hit.said_at,
        sources=[source for fact in deciding for source in fact.sources[:2]],
        about=[slug],
        score=round((top + _FURTHER_FACT_SHARE * sum(score for score, _ in further)) / _MOST_EVIDENCE, 6),
        explain=best.hit.explain,
    )
    return Found(hit, best.coverage, best.cosine)


def _named_outright(tx: Tx, text: str, wings: Sequence[str], options: SearchOptions) -> Hit | None:
    """The entity whose name is all that the query says, as in "who is Dana?"."""
    name = " ".join(word for word in names.folded(text).split() if word not in STOP_WORDS)
    is_filtered = (
        options.about or options.speaker or options.session_id or options.metadata or options.known_at
    )
    with suppress(InvalidInputError):  # Of two who share the name, their facts decide.
        if (
            terms(name)
            and not is_filtered
            and (entity := resolving.find(tx, name[: names.LONGEST]))
            and entity.wing in wings
        ):
            page = compiling.page_of(tx, entity, options.as_of)
            return as_hit(page, 1.0, sources=page.sources[:_DECIDING])
    return None
