from pathlib import Path

import pytest

from context_graph.daemon.secrets.files import holds_secrets
from context_graph.daemon.secrets.redactor import Redactor
from support import payloads as p
from support.shapes import Shape, is_changed, leaks, read_shapes

CAUGHT, SPARED = (read_shapes(Path(__file__).with_name(name)) for name in ("caught.tsv", "spared.tsv"))


@pytest.mark.parametrize("shape", read_shapes() + CAUGHT, ids=lambda shape: shape.template)
def test_a_secret_goes_however_it_is_written(shape):
    assert not leaks(shape)


@pytest.mark.parametrize("shape", SPARED, ids=lambda shape: shape.template)
def test_a_look_alike_stays(shape):
    assert not is_changed(shape)


def test_the_search_for_changes_finds_one():
    assert is_changed(Shape("file:notes.md", "The password is swordfish"))


def test_the_search_for_leaks_finds_one():
    assert leaks(Shape("command", "./connect §"))


@pytest.mark.parametrize(
    "text",
    [
        "mkdir mysql && cp -pr a b",
        "docker run --name mysql -p3306:3306",
        "docker run -u 1000 -p 8080:80 app",
        "mysql -u root -p shop",
        "git checkout sk-1234-fix-login-redirect-loop",
        "USE_AUTH=1 make test",
        "MAX_TOKEN=4096",
        "test_wrong_password: AssertionError",
        'echo "$TOKEN" | docker login -u me --password-stdin',
        "echo y | sudo apt install jq",
        "The password is wrong.",
        "The password is stored in the vault.",
        "The password is hashed with argon2id, and the token is signed with RS256.",
        "Fix the password reset in src/auth/reset2.ts:41",
        "The token bug came with commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "Revert a1b2c3d, which broke the password form",
        "The password field needs at least 12 characters",
        "Das Passwort ist falsch.",
        "Пароль не подходит, проверь форму",
        "密码错误，请检查 LoginForm",
        "privateKey: Uint8Array;",
        "private_key: Option<Vec<u8>>,",
        "SELECT value FROM kv WHERE key = 'row:055bbf53-ea5a-466a-a9a7-f7309e0db046'",
        "ssh -i ~/.ssh/id_ed25519 -p 2222 me@box.test",
        "GOOGLE_APPLICATION_CREDENTIALS=/etc/keys/shop.json",
        "cp .env.example .env && echo done > log.txt",
        "    If the file is large, pass force_zip64 to use the wider format.",
        "\t// The key retry_after2 holds seconds.",
        "digest = hmac.new(pwd, challenge, 'md5').hexdigest()",
        "{0x33ba:'pw', 0x33bb:'nw', 0x33bc:'mw'}",
        r"pat = re.compile(r'^\s*def\s*%s\b' % name)",
        'token_range = "%d,%d-%d,%d:" % place',
        "user = passwd = account = ''",
        'PASSWD = getpass.getpass("Who? ")',
    ],
)
def test_other_text_stays(text):
    assert Redactor()(text) == text


@pytest.mark.parametrize(
    "text", ["user bob, pass {} and go", "    the password {} works", "    the token is {}", "    use the token '{}'"]
)
def test_a_secret_may_look_like_an_identifier(text):
    assert "otter" not in Redactor()(text.format("vexing_otter9"))


@pytest.mark.parametrize("path", [".env.example", "src/secrets.py", "app/credentials", "id_rsa.pub", "src/env.ts"])
def test_code_and_templates_are_not_files_of_secrets(path):
    assert not holds_secrets(path)


def test_a_file_that_was_read_leaves_its_size_and_not_its_start():
    (event,) = p.events(p.read("notes.md", "Dear diary,\ntoday I wrote code.\n"))
    assert event.call.excerpt == "(2 lines)"
