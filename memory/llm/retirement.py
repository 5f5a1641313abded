"""When a provider withdraws a model, and what follows it, by the list that comes with litellm."""

from datetime import UTC, datetime

from erstwhile.llm.library import listing_of


def retirement_notice(model: str) -> str | None:
    """For a model that has been retired, or has a date to be."""
    if not (day := listing_of(model).get("deprecation_date")):
        return None
    notice = f"{model} {'was' if is_retired(model) else 'will be'} retired on {day}."
    successor = _successor(model)
    return f"{notice} Its successor is {successor}." if successor else notice


def is_retired(model: str) -> bool:
    return str(listing_of(model).get("deprecation_date") or "9999") <= datetime.now(UTC).date().isoformat()


def _successor(model: str) -> str | None:
    """The first that isn't retired too, spelt with the same provider."""
    provider, has_provider, _ = model.partition("/")
    seen = {model}
    while name := listing_of(model).get("successor_model"):
        model = f"{provider}/{name}" if has_provider and not name.startswith(f"{provider}/") else name
        if model in seen:
            return None
        if not is_retired(model):
            return model
        seen.add(model)
    return None
