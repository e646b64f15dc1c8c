"""Secrets go, and the text around them stays. Made-up keys are joined at run time, so that no scanner takes them."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.secrets.text import MARK

redact = Redactor()
BODY = "Zq7" + "x9Kp2LmV" * 5
KEYS = [
    *(prefix + BODY for prefix in ("sk-" + "ant-api03-", "sk-" + "proj-", "sk-", "sk_" + "live_", "gh" + "p_", "hf_")),
    *(prefix + BODY for prefix in ("github" + "_pat_", "gl" + "pat-", "AI" + "za", "xox" + "b-12-", "npm_", "ya29.")),
    "AK" + "IA" + "Q7X9KP2LMV3B5N6R",
    "SG." + BODY[:22] + "." + BODY,
    "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxIn0." + BODY,
    "hooks.slack" + ".com/services/T0123/B0456/" + BODY,
]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
PEM = "\n".join([BEGIN, *[BODY + "+/" + BODY[:19]] * 4, "x9Kp2Lm==", END])
VALUE = "hunter" + "2Zq"


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("around", ["{}", "use {} here", "é語 '{}',", "a\\n{}\\n", "https://x.test/?q={}&b=1"])
def test_known_key_shapes(key, around):
    assert redact(around.format(key)) == around.format(MARK)


@pytest.mark.parametrize(
    "text",
    [
        PEM,
        json.dumps(PEM),
        PEM.replace("\n", "\r\n"),
        PEM[:150],
        PEM[:105],
        PEM[len(BEGIN) + 10 :],
        "\n".join(f"  {number}→{line}" for number, line in enumerate(PEM[:170].splitlines())),
    ],
)
def test_private_keys_whole_or_cut_short(text):
    cleaned = redact("before\n" + text)
    assert cleaned.startswith("before\n")
    assert "x9K" not in cleaned
    assert "Zq7" not in cleaned


@pytest.mark.parametrize(
    "shape",
    [
        "postgres://admin:{}@db.test:5432/app",
        "redis://:{}@cache",
        "https://x.test/cb?access_token={}&page=2",
        "curl -H 'Authorization: Bearer {}' x.test",
        '{{"Authorization": "Basic {}"}}',
        "X-Api-Key: {}",
        "Cookie: {}",
        "curl -s -u admin:{} x.test",
        "mysql -u root -p{} app",
        "export DB_PASSWORD={} && make",
        "PGPASSWORD='{}' psql",
        "AWS_SECRET_ACCESS_KEY = {}",
        "STRIPE_KEY={}",
        "SECRET_KEY_BASE={}",
        "deploy --token {} --force",
        "deploy --api-key={}",
        '{{"clientSecret": "{}", "id": 1}}',
        '{{\\"password\\": \\"{}\\"}}',
        "db:\n  password: {}\n  port: 1",
        'api_key: str = "{}"',
        "config['token'] = '{}'",
        ":password => '{}'",
        "//registry.test/:_authToken={}",
        "<password>{}</password>",
        "İ the password is {}",
    ],
)
def test_secrets_known_by_their_place(shape):
    value = f"sid={VALUE}" if shape.startswith("Cookie") else VALUE
    assert redact(shape.format(value)) == shape.format(MARK)


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ('password = "two words \\" more"; x', f'password = "{MARK}"; x'),
        ("password: correcthorse", f"password: {MARK}"),
        ("https://u:p@ss@host/x", f"https://u:{MARK}@host/x"),
        ("API_TOKEN=" + "z" * 5000, f"API_TOKEN={MARK}"),
        ('"secret": "cut sho', f'"secret": "{MARK}'),
        ("DB_PASSWORD=$ecret!9 x", f"DB_PASSWORD={MARK} x"),
    ],
)
def test_awkward_values(text, cleaned):
    assert redact(text) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "token = next(it)",
        "password = os.environ['DB_PASSWORD']",
        "def login(password: str, api_key: str | None = None):",
        "connect(password=password, token=self.token)",
        "if password == other:",
        'input("Password: ")',
        "max_tokens=4096, key=len, sort_key = 'name'",
        "tokenizer.pad_token = gpt2_tokenizer.eos_token",
        "SyntaxError: Unexpected token: else",
        "Invalid password: must have a digit",
        "export API_KEY=$API_KEY TOKEN=${TOKEN:-} PWD=/home/user",
        "password_file: /run/secrets/db",
        "PASSWORD_RESET_TIMEOUT=60",
        '"jsonwebtoken": "^9.0.2"',
        "--- PASS: TestLogin2 (0.01s)",
        "tests/test_auth.py::test_token PASSED",
        "src/token.py:12: error",
        "http://localhost:3000/@vite/client git@x.test:a/b.git",
        "task-0123456789abcdef0123456789 disk-usage-report-for-2024-q1",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_a_plain_key_goes_even_inside_a_word():
    assert redact("x" * 50 + KEYS[0]) == "x" * 50 + MARK


def test_the_users_own_patterns():
    assert Redactor([r"ACME-\d+", "x*"])("id ACME-12, ACME-") == f"id {MARK}, ACME-"
    with pytest.raises(ValueError, match=r"pattern 'ACME-\('"):
        Redactor(["ok", "ACME-("])


PIECES = [
    *KEYS[:3],
    BEGIN,
    END,
    BODY,
    VALUE,
    MARK,
    *["=", ":", '"', "'", "\\", "\n", "@", "/", "-", ".", "[", "]", "İ"],
    " ",
]
PIECES += ["password", "TOKEN", "--secret", "://", "Bearer ", "Authorization: ", "curl -u ", "eyJ", "cookie: "]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=16).map("".join))
def test_redacting_twice_changes_nothing(text):
    for redactor in (redact, Redactor(["[A-Z]{3}", r"^\w"])):
        once = redactor(text)
        assert redactor(once) == once


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(KEYS), *[st.lists(st.sampled_from(PIECES), max_size=6).map("".join)] * 2)
def test_a_key_goes_whatever_is_around_it(key, before, after):
    assert key not in redact(f"{before} {key} {after}")


@pytest.mark.timeout(120)
def test_repetitive_input_does_not_blow_up():
    """The limit is many times what linear patterns need, and far less than quadratic ones would."""
    chance = random.Random(1)
    units = [*PIECES, "token=", "token=a(", "sk-", "a://b:", BEGIN + "a", "key "]
    units += ["".join(chance.choices(PIECES, k=3)) for _ in range(20)]
    for unit in units:
        text = unit * (100_000 // len(unit))
        assert KEYS[0] not in redact(f"{text} {KEYS[0]}")
