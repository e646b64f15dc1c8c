"""The public surface of an installed release: its names with their parameters, and its commands with their flags.

Run by a release's own interpreter, this prints the record that later releases are held to.
"""

import ast
import importlib
import inspect
import json
import pkgutil
from enum import Enum

import click

FOLDERS = ("shm", "hooks", "daemon")


def parameters(value):
    """Each name, with `=` after it if it may be left out and `*` before it if it cannot be given by position."""
    try:
        found = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        "*" * (each.kind is each.KEYWORD_ONLY) + each.name + "=" * (each.default is not each.empty)
        for each in found
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def flags(command):
    return sorted(flag for each in command.params for flag in (*each.opts, *each.secondary_opts))


def commands(group, path="cgctl"):
    found = {path: flags(group)}
    if isinstance(group, click.Group):
        context = click.Context(group)
        for name in group.list_commands(context):
            found |= commands(group.get_command(context, name), f"{path} {name}")
    return found


def _modules():
    for folder in FOLDERS:
        package = importlib.import_module(f"context_graph.{folder}")
        yield package
        for each in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if "._" not in each.name:
                yield importlib.import_module(each.name)


def _defined_in(module):
    names = list(getattr(module, "__all__", ()))
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names += [each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)]
    return sorted({name for name in names if not name.startswith("_")})


def _names(module):
    found = {}
    for name in _defined_in(module):
        value = getattr(module, name)
        is_class = inspect.isclass(value)
        called = inspect.isfunction(value) or (is_class and not issubclass(value, Enum))
        found[name] = " ".join(parameters(value)) if called else ""
        for member, part in vars(value).items() if is_class else ():
            if not member.startswith(("_", "model_")):
                found[f"{name}.{member}"] = " ".join(parameters(part)) if inspect.isfunction(part) else ""
    return found


if __name__ == "__main__":
    from context_graph.daemon.cgctl.main import cgctl

    modules = {module.__name__: _names(module) for module in _modules()}
    lines = [f"{json.dumps(name)}: {json.dumps(names)}" for name, names in modules.items()]
    print('{"modules": {\n' + ",\n".join(lines) + f'\n}},\n"commands": {json.dumps(commands(cgctl))}}}')
