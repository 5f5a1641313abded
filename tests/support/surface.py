"""Describes the public surface of whichever Erstwhile is installed, and says how one falls short of another.

To pin a release, run this file with that release's interpreter:

    RELEASE/.venv/bin/python -P tests/support/surface.py > tests/data/released_surface.json

A surface maps each public thing to its members, and each member to what a caller relies on.
"""

import asyncio
import inspect
import json
import pkgutil
import tempfile
import typing
from importlib import import_module

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from pydantic_settings import BaseSettings
from typer.main import get_command

import erstwhile
import erstwhile.integrations
from erstwhile.cli.app import app
from erstwhile.retrieval.options import SearchOptions
from erstwhile.server.app import ServerOptions, build_app
from erstwhile.server.mcp_server import build_mcp

CLOSED_FIELDS = ("kind", "status")  # Callers match on these, so a new value breaks them too.


def surface():
    with tempfile.TemporaryDirectory() as home, erstwhile.Memory(home) as memory:
        return {
            **library(),
            "settings": _inputs(settings_class().model_json_schema()),
            **_commands(get_command(app), "erstwhile"),
            **_routes(build_app(memory, ServerOptions()).openapi()),
            **_tools(asyncio.run(build_mcp(memory, None, over_http=False).list_tools())),
        }


def breaks(released, today):
    """Each way in which a program written against `released` could fail against `today`."""
    found = [f"{thing} is gone" for thing in released.keys() - today.keys()]
    for thing in released.keys() & today.keys():
        before, after = released[thing], today[thing]
        found += [f"{thing}: {name} is gone" for name in before.keys() - after.keys()]
        for name, now in after.items():
            if now.get("required") and not before.get(name, {}).get("required"):
                found.append(f"{thing}: {name} became required")
            for trait, was in before.get(name, {}).items():
                if not _holds(trait, was, now.get(trait)):
                    found.append(f"{thing}: {name} changed its {trait} from {was} to {now.get(trait)}")
    return sorted(found)


def _holds(trait, was, now):
    if trait == "accepts":
        return now is None or set(was) <= set(now)
    return trait == "required" or was == now


def settings_class():
    return next(each for each in BaseSettings.__subclasses__() if is_ours(each))


def public_objects():
    modules = [erstwhile] + [
        import_module(f"erstwhile.integrations.{found.name}")
        for found in pkgutil.iter_modules(erstwhile.integrations.__path__)
        if not found.name.startswith("_")
    ]
    return {f"{each.__name__}.{name}": getattr(each, name) for each in modules for name in each.__all__}


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("erstwhile.")


def public_functions(name, thing):
    """The function itself, or a class's methods and properties, without those of other libraries' bases."""
    if inspect.isfunction(thing):
        return {name: thing}
    members = {
        f"{name}.{member}": value.fget if isinstance(value, property) else value
        for member, value in (inspect.getmembers(thing) if inspect.isclass(thing) else ())
        if not member.startswith("_") or member.endswith(("__init__", "enter__", "exit__"))
    }
    return {name: value for name, value in members.items() if inspect.isfunction(value) and is_ours(value)}


def classes_in(annotation):
    if isinstance(annotation, list):
        return set().union(*map(classes_in, annotation))
    if arguments := typing.get_args(annotation):
        return classes_in([typing.get_origin(annotation), *arguments])
    return {annotation} if inspect.isclass(annotation) and is_ours(annotation) else set()


def library():
    found, objects = {}, public_objects()
    results = classes_in(list(objects.values()))
    for name, thing in objects.items():
        bases = thing.__mro__[1:] if inspect.isclass(thing) else ()
        found[name] = {f"base {b.__name__}": {} for b in bases if b in objects.values() or _is_builtin(b)}
        for member, function in public_functions(name, thing).items():
            found[member] = _parameters(function)
            results |= classes_in(list(inspect.get_annotations(function).values()))
    found["erstwhile.GLOBAL"] = {erstwhile.GLOBAL: {}}
    found["erstwhile.Results"] |= {name: {} for name in vars(erstwhile.Results())}
    for model in results:
        if issubclass(model, BaseModel) and model.__module__.startswith("erstwhile.integrations"):
            fields = model.model_fields.items()
            found[f"fields of {model.__name__}"] = {n: _input(f.is_required()) for n, f in fields}
        elif issubclass(model, BaseModel):
            schema = model.model_json_schema(mode="serialization")
            found[f"fields of {model.__name__}"] = _outputs(schema, schema)
    return found


def _is_builtin(base):
    return base.__module__ == "builtins" and base is not object


def _input(required, **traits):
    """A default counts only where there is one: a required input may gain it."""
    if required:
        traits = {"required": True} | {name: value for name, value in traits.items() if name != "default"}
    return {name: value for name, value in traits.items() if value is not None or name == "default"}


def _parameters(function):
    found = {"(a coroutine)" if inspect.iscoroutinefunction(function) else "(a plain call)": {}}
    for position, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if "SearchArguments" in str(parameter.annotation) and parameter.kind is parameter.VAR_KEYWORD:
            defaults = SearchOptions().model_dump()
            keywords = typing.get_args(parameter.annotation)[0].__annotations__
            found |= {keyword: {"default": defaults[keyword]} for keyword in keywords}
        elif parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            found["**" if parameter.kind is parameter.VAR_KEYWORD else "*"] = {}
        else:
            found[name] = _input(
                parameter.default is parameter.empty,
                default=to_jsonable_python(parameter.default, fallback=repr),
                position=None if parameter.kind is parameter.KEYWORD_ONLY else position,
            )
    return found


def _choices(annotation):
    return list(typing.get_args(annotation)) if typing.get_origin(annotation) is typing.Literal else None


def _commands(command, path):
    members, position = {}, 0
    for parameter in command.params:
        is_option = parameter.param_type_name == "option"
        traits = _input(
            parameter.required,
            default=to_jsonable_python(parameter.default),
            accepts=_choices(parameter.type_descriptor.annotation),
            flag=getattr(parameter, "is_flag", None) or None,
            repeats=parameter.multiple or parameter.nargs == -1 or None,
        )
        names = parameter.opts + parameter.secondary_opts if is_option else [f"argument {position}"]
        position += not is_option
        members |= dict.fromkeys(names, traits)
    found = {f"$ {path}": members}
    for name, each in getattr(command, "commands", {}).items():
        found |= _commands(each, f"{path} {name}")
    return found


def _routes(spec):
    found = {}
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            route, body = f"{method.upper()} {path}", operation.get("requestBody", {})
            found[route] = {
                f"?{each['name']}": _property(each["schema"], each["required"], spec)
                for each in operation.get("parameters", ())
            }
            for media, content in body.get("content", {}).items():
                found[route] |= {media: _input(body.get("required")), **_inputs(content["schema"], spec)}
            for status, response in operation["responses"].items():
                if status.startswith("2"):
                    schema = response.get("content", {}).get("application/json", {}).get("schema", {})
                    found[f"{route} -> {status}"] = _outputs(schema, spec)
    return found


def _tools(tools):
    found = {}
    for tool in tools:
        hint = "(read-only)" if tool.annotations.read_only_hint else "(writing)"
        found[f"tool {tool.name}"] = {hint: {}, **_inputs(tool.input_schema)}
        found[f"tool {tool.name} -> reply"] = _outputs(tool.output_schema, tool.output_schema)
    return found


def _alternatives(schema, root):
    if reference := schema.get("$ref"):
        schema = root
        for step in reference.split("/")[1:]:
            schema = schema[step]
    return [one for each in schema.get("anyOf", ()) for one in _alternatives(each, root)] or [schema]


def _accepted(schema, root):
    """Its types, or its values where they are listed."""
    return [
        prefix + str(value)
        for each in _alternatives(schema, root)
        for prefix, values in (
            ("", each.get("enum") or [each.get("type")]),
            ("list of ", _accepted(each["items"], root) if each.get("items") else ()),
        )
        for value in values
    ]


def _property(schema, required, root):
    return _input(required, default=schema.get("default"), accepts=_accepted(schema, root))


def _inputs(schema, root=None):
    return {
        name: _property(field, name in each.get("required", ()), root or schema)
        for each in _alternatives(schema, root or schema)
        for name, field in each.get("properties", {}).items()
    }


def _outputs(schema, root, path="", within=()):
    """Every field, however deep, by its dotted path."""
    found = {}
    for each in _alternatives(schema, root):
        if each in within:
            continue
        found |= _outputs(each["items"], root, f"{path}[].", within) if each.get("items") else {}
        for name, field in each.get("properties", {}).items():
            found[path + name] = {"values": _accepted(field, root)} if name in CLOSED_FIELDS else {}
            found |= _outputs(field, root, f"{path}{name}.", (*within, each))
    return {name.replace(".[]", "[]"): traits for name, traits in found.items()}


if __name__ == "__main__":
    lines = (f"{json.dumps(thing)}: {json.dumps(members)}" for thing, members in sorted(surface().items()))
    print("{\n" + ",\n".join(lines) + "\n}")
