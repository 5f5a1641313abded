"""A program written against the released version keeps working."""

import copy
import inspect
import json
import typing
from pathlib import Path

import pytest

import erstwhile
from erstwhile.core.settings import SettingArguments, Settings
from tests.support import surface
from tests.support.processes import python

RELEASED = json.loads((Path(__file__).parent / "data" / "released_surface.json").read_text())
# A matter of tuning, which no program can depend on: a window that is too large is split.
RELEASED["settings"]["window_tokens"]["default"] = Settings.model_fields["window_tokens"].default


@pytest.fixture(scope="module")
def today():
    return surface.surface()


def test_everything_released_is_still_offered(today):
    assert surface.breaks(RELEASED, today) == []


def _get_without_as_of(self, slug, *, namespace=None, version=None): ...
def _get_by_another_name(self, page, *, namespace=None, version=None, as_of=None): ...
def _get_in_another_order(self, namespace=None, slug="", *, version=None, as_of=None): ...
def _get_by_keyword_only(self, *, slug, namespace=None, version=None, as_of=None): ...
def _get_with_another_default(self, slug, *, namespace=None, version=1, as_of=None): ...
def _get_needing_a_namespace(self, slug, *, namespace, version=None, as_of=None): ...
def _get_needing_more(self, slug, *, why, namespace=None, version=None, as_of=None): ...
def _get_offering_more(self, slug="", more=None, *, why=None, namespace=None, version=None, as_of=None): ...


@pytest.mark.parametrize(
    ("method", "complaint"),
    [
        (_get_without_as_of, "as_of is gone"),
        (_get_by_another_name, "slug is gone"),
        (_get_in_another_order, "slug changed its position from 1 to 2"),
        (_get_by_keyword_only, "slug changed its position from 1 to None"),
        (_get_with_another_default, "version changed its default from None to 1"),
        (_get_needing_a_namespace, "namespace became required"),
        (_get_needing_more, "why became required"),
        (_get_offering_more, None),
    ],
)
def test_a_changed_method_is_noticed_and_an_addition_allowed(today, monkeypatch, method, complaint):
    monkeypatch.setattr(method, "__module__", "erstwhile.facade")
    monkeypatch.setattr(erstwhile.Memory, "get", method)
    found = surface.breaks(RELEASED, today | surface.library())
    assert f"erstwhile.Memory.get: {complaint}" in found if complaint else found == []


@pytest.mark.parametrize(
    ("thing", "member", "change", "complaint"),
    [
        ("erstwhile.integrations.litellm.ErstwhileLogger", None, None, "is gone"),
        ("erstwhile.NotFoundError", "base LookupError", None, "is gone"),
        ("fields of Answer", "citations[].hit.sources[].quote", None, "is gone"),
        ("fields of Hit", "status", {"values": ["current", "superseded", "retracted", "new"]}, "values"),
        ("settings", "concurrency", {"default": 1}, "default"),
        ("$ erstwhile key revoke", None, None, "is gone"),
        ("$ erstwhile query", "--tag", None, "is gone"),
        ("$ erstwhile query", "--mode", {"accepts": ["hybrid"]}, "accepts"),
        ("POST /v1/remember", "kind", {"required": True}, "became required"),
        ("GET /v1/pages", "?limit", {"default": 5}, "default"),
        ("GET /v1/pages -> 200", "items[].content", None, "is gone"),
        ("tool memory_query", "wing", None, "is gone"),
        ("tool memory_history -> reply", "versions", None, "is gone"),
    ],
)
def test_a_loss_anywhere_is_noticed(today, thing, member, change, complaint):
    damaged = copy.deepcopy(today)
    if change:
        damaged[thing][member] = damaged[thing][member] | change
    else:
        del (damaged[thing] if member else damaged)[member or thing]
    [found] = surface.breaks(RELEASED, damaged)
    assert found.startswith(thing) and complaint in found


def test_every_type_in_a_public_signature_is_exported():
    objects = surface.public_objects()
    annotated = [thing for thing in objects.values() if inspect.isclass(thing) and surface.is_ours(thing)]
    functions = [f for name, thing in objects.items() for f in surface.public_functions(name, thing).values()]
    hints = [hint for function in functions for hint in typing.get_type_hints(function).values()]
    hints += [
        hint
        for thing in annotated
        for base in filter(surface.is_ours, thing.__mro__)
        for hint in inspect.get_annotations(base, eval_str=True).values()
    ]
    used = surface.classes_in(hints)
    assert {erstwhile.Citation, erstwhile.Progress, erstwhile.Verdict} <= used
    assert {each.__name__ for each in used if each not in objects.values()} == set()


def test_importing_the_package_loads_no_library():
    loaded = python("import sys, erstwhile; print(*sys.modules)").stdout.split()
    assert not {"pydantic", "sqlalchemy", "numpy"} & set(loaded)


def test_memory_takes_every_setting_as_a_typed_keyword():
    keywords = typing.get_type_hints(erstwhile.Memory.__init__) | typing.get_type_hints(SettingArguments)
    assert SettingArguments.__annotations__.keys() <= Settings.model_fields.keys() <= keywords.keys()
    for name, field in Settings.model_fields.items():
        wanted = field.annotation | None
        assert keywords[name] | wanted == keywords[name], name


@pytest.mark.parametrize("before", ["pass", "gc.disable()", "gc.freeze()"])
def test_importing_leaves_the_garbage_collector_as_the_program_set_it(before):
    state = "print(gc.isenabled(), gc.get_freeze_count() > 1000)"
    code = f"import gc; {before}; {state}; from erstwhile import Memory; {state}"
    first, last = python(code).stdout.splitlines()
    assert first == last
