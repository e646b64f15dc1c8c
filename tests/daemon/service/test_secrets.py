"""Made-up keys go in by every door, and are then looked for everywhere."""

import json
import stat

from context_graph.daemon.store import Store
from support import payloads as p
from support.instance import segment_bytes

MARK = "Zq7Xv9Kw2Lm4Np6Rt8Bc"
KEYS = ["sk-" + f"ant-api03-{MARK}{MARK}", "gh" + f"p_{MARK}{MARK[:16]}", f"acme-{MARK}"]


def leaky_session():
    anthropic, github, own = KEYS
    pem = f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{MARK * 3}\n{MARK * 3}"
    yield p.session_start()
    yield p.prompt(f"Fix the deploy. Always use the key {anthropic} for it. My id is {own}.")
    yield p.bash(f"export DB_PASSWORD={MARK} && ./deploy", f"token: {github}")
    yield p.read("id_rsa", pem)
    yield p.edit(".env", "A=1", f"API_SECRET={MARK}")
    yield p.todo_write({f"Rotate {github}": "pending"})
    for _ in range(7):
        yield p.failed_bash(f"git clone https://bot:{MARK}@example.invalid/a.git", f"error: bad key {anthropic}")
    for cut in (80, 120, 160, 200, 280, 300, 600, 2000, 4000, 6000, 8000):
        padded = f"{'x ' * (cut // 2 - 17)}{anthropic} {'y ' * 6000}"
        yield from (p.failed_bash(f"echo {padded}", f"error: {padded}"), p.prompt(padded))
    yield from (p.pre_compact(), p.session_start("compact"))


def test_no_secret_is_stored_logged_published_or_shown(instance):
    instance.configure('[redaction]\npatterns = ["acme-\\\\w+"]\n')
    instance.start()
    shown = [instance.hook(payload) for payload in leaky_session()]
    assert any("[context-graph] Seen" in result.stdout for result in shown)
    shown.append(instance.cli("consciousness check-identity", json.dumps(p.bash(f"a\n{KEYS[0]}\nb")).encode()[:-9]))
    commands = [["pin", f"Log in with {KEYS[1]}"], ["goal", f"Rotate {KEYS[0]}"], ["dream", "--rationale", KEYS[2]]]
    commands += [
        ["status", "--json"],
        ["why", "--json"],
        ["brief"],
        ["recall", "clone"],
        ["export"],
        ["loops", "--json"],
    ]
    commands += [["events", "--json"], ["metrics"], ["report"]]
    shown += [instance.invoke(*command) for command in commands]
    assert [result.stderr for result in shown if result.returncode] == []

    places = {"segment": segment_bytes(instance.home.name)}
    instance.stop()
    places["shown"] = "".join(result.stdout + result.stderr for result in shown).encode()
    files = [path for path in instance.root.rglob("*") if path.is_file() and path.name != "config.toml"]
    places |= {str(path): path.read_bytes() for path in files}
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    store = Store(instance.home.store)  # Its tables are compressed, so read them through LevelDB too.
    places["store"] = b"".join(key + value for key, value in store.database.scan())
    store.close()

    assert b"Fix the deploy" in places["store"]
    assert any("set-aside" in name for name in places)
    assert [name for name, data in places.items() if MARK[:7].lower().encode() in data.lower()] == []
