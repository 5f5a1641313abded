"""What calls cost, in US dollars, by the price list that comes with litellm."""

from typing import Any

from erstwhile.llm.library import listing_of


def estimate_cost(model: str, input_tokens: int, output_tokens: int) -> float | None:
    """At the list price of ordinary calls, with no cache discount. None if the model has no known price."""
    listing = listing_of(model)
    rates = listing.get("input_cost_per_token"), listing.get("output_cost_per_token")
    if rates[0] is None or rates[1] is None:
        return None
    return float(input_tokens * rates[0] + output_tokens * rates[1])


def cost_of(response: Any) -> float:
    """What litellm reckoned for a finished call, with cached and reasoning tokens at their own prices."""
    return float(response._hidden_params.get("response_cost") or 0)
