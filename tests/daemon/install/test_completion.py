"""Shell completion, and the examples in `--help`."""

import sysconfig

import pytest

COMPLETE = """
eval "$(cgctl completion bash)"
COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
_cgctl_completion cgctl
echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(("typed", "offered"), [("unins", "uninstall"), ("install --scope p", "project")])
def test_bash_completes_commands_and_their_choices(machine, typed, offered):
    env = machine.env | {"PATH": f"{sysconfig.get_path('scripts')}:{machine.bin}"}
    assert machine.run("bash", "-c", COMPLETE, "bash", "cgctl", *typed.split(), env=env).stdout.split() == [offered]


def test_the_shell_is_the_users_unless_it_is_named(machine):
    assert machine.cgctl("completion", env=machine.env | {"SHELL": "/bin/zsh"}).stdout.startswith("#compdef cgctl")
    assert "bash, zsh or fish" in machine.cgctl("completion", code=2).stderr


@pytest.mark.parametrize(
    "command", ["install", "uninstall", "completion", "doctor", "start", "stop", "restart", "logs"]
)
def test_help_has_examples(machine, command):
    assert f"cgctl {command}" in machine.cgctl(command, "--help").stdout.partition("Examples:")[2]
