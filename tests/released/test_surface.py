"""A program written against a release keeps working. `surface.py` made each record, from that release itself."""

import importlib
import json
from functools import reduce
from pathlib import Path

import pytest

from context_graph.daemon.cgctl.main import cgctl
from released.surface import commands, parameters

RELEASED = json.loads(Path(__file__).with_name("surface-6513280.json").read_text())


def still_takes(old, new):
    """Whether every call that suited the old parameters suits the new ones."""
    by_position = [name for name in old if name[0] != "*"]
    if [name.strip("=") for name in by_position] != [name.strip("=") for name in new[: len(by_position)]]:
        return False
    optional = {name.strip("*="): name.endswith("=") for name in new}
    required = {name.strip("*") for name in old if not name.endswith("=")}
    return all(name.strip("*=") in optional for name in old) and all(
        may_go or name in required for name, may_go in optional.items()
    )


@pytest.mark.parametrize(
    ("old", "new", "fits"),
    [
        ("a b=", "a b= c=", True),
        ("a *b=", "a c= *b=", True),
        ("a b=", "a b", False),
        ("a b", "b a", False),
        ("a", "a b", False),
        ("a b", "a *b", False),
    ],
)
def test_a_changed_signature_is_noticed(old, new, fits):
    assert still_takes(old.split(), new.split()) == fits


@pytest.mark.parametrize("module", RELEASED["modules"])
def test_every_name_still_imports_and_takes_its_arguments(module):
    imported, broken = importlib.import_module(module), []
    for name, old in RELEASED["modules"][module].items():
        try:
            value = reduce(getattr, name.split("."), imported)
        except AttributeError:
            broken.append(f"{name} is gone")
            continue
        if old and not still_takes(old.split(), parameters(value)):
            broken.append(f"{name} took ({old}), and takes ({' '.join(parameters(value))})")
    assert not broken


def test_every_command_keeps_its_flags():
    now = commands(cgctl)
    lost = {name: set(old) - set(now.get(name, ())) for name, old in RELEASED["commands"].items()}
    assert not {name: flags for name, flags in lost.items() if flags or name not in now}
