"""Every way in offers the library's search options, from their one declaration."""

import pytest

import erstwhile
from erstwhile.retrieval import arguments
from erstwhile.retrieval.arguments import DECLARED, LIST_FILTERS, read_pairs
from erstwhile.retrieval.options import SearchOptions
from tests.support import surface


def test_a_search_reads_every_declared_option_with_its_default():
    assert SearchOptions.model_fields.keys() == DECLARED.keys()
    assert SearchOptions.of({name: each.default for name, each in DECLARED.items()}) == SearchOptions()
    assert (arguments.Kind, arguments.HitType) == (erstwhile.Kind, erstwhile.HitType)


def test_every_way_in_offers_every_option():
    today = surface.surface()

    def offered(thing):
        return {name.lstrip("-?").replace("-", "_") for name in today[thing]}

    for name in ("query", "search", "grep", "ask"):
        assert DECLARED.keys() <= offered(f"$ erstwhile {name}") & offered(f"POST /v1/{name}"), name
    assert DECLARED.keys() <= offered("tool memory_query") & offered("tool memory_search")
    filters = offered("erstwhile.Memory.list_pages") & DECLARED.keys() - {"namespace", "limit"}
    assert set(LIST_FILTERS) == filters
    for thing in ("$ erstwhile list", "GET /v1/pages", "tool memory_list", "tool memory_grep"):
        assert filters <= offered(thing), thing


@pytest.mark.parametrize(
    ("pairs", "read"),
    [
        (["channel=sales, EU", "url=a=b"], {"channel": "sales, EU", "url": "a=b"}),
        (
            ["ticket=42", 'zip="0150"', "urgent=true", "note="],
            {"ticket": 42, "zip": "0150", "urgent": True, "note": ""},
        ),
        (['{"a": "b=c"}', "d=007"], {"a": "b=c", "d": "007"}),
    ],
)
def test_metadata_is_given_as_pairs_or_json(pairs, read):
    assert read_pairs(pairs) == read


@pytest.mark.parametrize("pair", ["channel", "=x", "[1]", "[" * 5000])
def test_metadata_that_is_neither_is_refused(pair):
    with pytest.raises(erstwhile.InvalidInputError, match="KEY=VALUE"):
        read_pairs([pair])
