"""A name that a session has seen as code or as a path is not guessed to be a secret."""

import pytest

from context_graph.daemon.clients.claude.payloads import read_events
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.secrets.text import MARK
from support import payloads as p

NAME = "MaskedEntryV3"
GUESS = f"I changed the password field to {NAME}"


def after(*payloads, shared=None):
    """The redactor of a session's next payload."""
    shared, names, secrets = shared or Redactor(), set(), []
    for payload in payloads:
        redact = shared.remembering(secrets, names=names)
        read_events(payload, 0, p.PROJECT, redact)
        names.update(redact.names_met)
        secrets += redact.learned.values()
    return shared.remembering(secrets, names=names)


@pytest.mark.parametrize(
    "call",
    [
        p.grep(NAME),
        p.grep(rf"\b{NAME}\("),
        p.grep("Entry", f"src/form.tsx:12:    <{NAME} />"),
        p.read(f"src/{NAME}.tsx"),
        p.read(f"src/{NAME}/notes.md"),
        p.read("src/form.tsx", f'import {{ {NAME} }} from "./parts";\nconst kinds = {{ password: {NAME} }};'),
        p.write("src/form.py", f"class {NAME}(Widget):\n    pass"),
        p.edit("src/form.go", "a := 1", f"a := {NAME}()"),
        p.bash(f"cat src/{NAME}.tsx"),
        p.bash("cat src/form.py", f"field = {NAME}(form)"),
        p.bash(f"rg -n {NAME} src"),
        p.bash("ls src", f"{NAME}.tsx\nindex.ts"),
    ],
)
def test_a_name_stays_and_is_not_learned(call):
    redact = after(call)
    assert redact(GUESS) == GUESS
    assert not redact.learned


@pytest.mark.parametrize(
    "call",
    [
        p.read("src/form.py", f'start("{NAME}")'),
        p.read("src/form.py", f"start('run {NAME}(1)')"),
        p.read("src/form.py", f"start()  # Try {NAME}(1)."),
        p.read("src/form.py", f'the end of a string with\n{NAME}\nin it"""'),
        p.read("config.ini", f"{NAME} = {NAME}"),
        p.grep("entry", f"config.yml:3:entry: {NAME}"),
        p.bash(f"./start {NAME}", f"class {NAME}()"),
    ],
)
def test_strings_comments_settings_and_arguments_give_no_names(call):
    assert after(call)(GUESS) == GUESS.replace(NAME, MARK)


@pytest.mark.parametrize("place", ["redis://app:{}@cache", "DB_PASSWORD={}", 'password = "{}"', "mysql -p{} shop"])
def test_a_name_goes_from_a_fixed_place(place):
    assert after(p.grep(NAME))(place.format(NAME)) == place.format(MARK)


def test_a_name_goes_if_it_has_the_shape_of_a_key():
    key = "gh" + "p_" + "example0" * 3
    assert after(p.read("a.py", f"{key}()"))(f"the token is {key}") == f"the token is {MARK}"


def test_a_known_secret_does_not_become_a_name():
    redact = after(p.prompt(f"The password is {NAME}"), p.grep(NAME), p.read(f"{NAME}.py"))
    assert not redact.is_name(NAME)
    assert redact(NAME) == MARK


def test_a_name_hides_no_secret_behind_it():
    text = f"the password that {NAME} sends is {{}}"
    assert after(p.grep(NAME))(text.format("vexing" + "7Otter9")) == text.format(MARK)


def test_a_name_spares_nothing_in_another_session():
    shared = Redactor()
    assert after(p.grep(NAME), shared=shared)(GUESS) == GUESS
    assert after(shared=shared)(GUESS) == GUESS.replace(NAME, MARK)


def test_only_new_names_that_could_be_taken_for_secrets_are_kept():
    redact = after(p.grep(NAME))
    read_events(p.read("src/form.py", f"import sha256, LoginForm, {NAME}, other_part2"), 0, p.PROJECT, redact)
    assert len(redact.names_met) == 1
