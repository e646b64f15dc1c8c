"""The names and flags that a release's manual shows keep working. The record is that release's own."""

import importlib
import json
from pathlib import Path

import click
import pytest

from context_graph.daemon.cgctl.main import cgctl

RELEASED = json.loads(Path(__file__).with_name("surface-f8944a3.json").read_text())


def flags_of(command, path="cgctl"):
    found = {path: {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            found |= flags_of(command.get_command(context, name), f"{path} {name}")
    return found


@pytest.mark.parametrize("name", RELEASED["libraries"])
def test_a_library_exports_all_that_it_did(name):
    library = importlib.import_module(name)
    exported = {each for each in library.__all__ if hasattr(library, each)}
    assert set(RELEASED["libraries"][name].split()) <= exported


def test_every_command_keeps_its_flags():
    now = flags_of(cgctl)
    lost = {name: set(old.split()) - now.get(name, set()) for name, old in RELEASED["commands"].items()}
    assert not {name: flags for name, flags in lost.items() if flags or name not in now}
