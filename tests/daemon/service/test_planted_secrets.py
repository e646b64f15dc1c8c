"""Secrets are planted in sessions, and then looked for wherever anything is kept or shown."""

import random
import string

import pytest

from context_graph.daemon.ingest.playback import Playback
from support import payloads as p
from support.instance import segment_bytes
from support.leaks import files_with, found_in, records_with
from support.shapes import read_shapes

SECRET = "Vexing" + "7Otter9"
TRACES = [SECRET, "vexing", "otter"]
LOGIN = f"redis-cli -a {SECRET} ping"


def made_up(chance):
    letters = "".join(chance.choices(string.ascii_letters, k=chance.randint(10, 20)))
    return f"{letters[:7]}{chance.randint(10, 99)}{chance.choice(['', '', '-', '!', '_'])}{letters[7:]}"


def unmarked(chance, secret, own):
    """The value where nothing says what it is."""
    padding = "x " * chance.choice([0, 20, 45, 55, 490, 1990])
    return chance.choice(
        [
            [p.prompt(f"Always start it with {padding}{secret} from now on.", **own)],
            [p.failed_bash(f"./connect {padding}{secret}", f"error: {secret} was refused", **own) for _ in range(4)],
            [p.todo_write({f"Rotate {secret}": "pending"}, **own)],
            [p.edit("app.py", "a = 1", f"a = '{secret}'", **own)],
            [p.stop(last_assistant_message=f"I used {secret} there.", **own)],
            [p.tool("mcp__db__query", {"query": secret}, f"{secret} is unknown", **own)],
        ]
    )


@pytest.mark.parametrize("seed", [1, 2])
def test_no_planted_secret_is_kept_or_shown(rig, instance, seed):
    chance, secrets, injected = random.Random(seed), [], []
    shapes = [shape for shape in read_shapes() if not shape.value]
    for name in ("one", "two", "three"):
        own = {"session_id": name}
        injected += rig.play(p.session_start(**own), p.prompt("Fix the deploy script.", **own))
        for shape in chance.sample(shapes, 12):
            secrets.append(secret := made_up(chance))
            early = unmarked(chance, secret, own) if chance.random() < 0.3 else []
            rig.play(*early)  # Nothing can know it yet, so it may be said back. It must not stay.
            injected += rig.play(shape.payload(secret, **own))
            if chance.random() < 0.2:
                rig.crash()
                rig.start()
            injected += rig.play(*unmarked(chance, secret, own))
        injected += rig.play(p.pre_compact(**own), p.session_start("compact", **own), p.session_end(**own))
    rig.wait(600)
    rig.stop()
    assert any("[context-graph]" in (text or "") for text in injected)

    instance.start()  # On the same home.
    shown = [instance.hook(p.session_start(session_id="next"), project=rig.project)]
    shown += [
        instance.invoke(*command.split(), cwd=rig.project) for command in ("export", "report -s one", "status --json")
    ]
    assert [result.stderr for result in shown if result.returncode] == []
    said = "".join([*filter(None, injected), *(result.stdout for result in shown)])
    everything = segment_bytes(instance.home.name) + said.encode()
    instance.stop()
    pieces = [piece for secret in secrets for piece in (secret[:8], secret[-8:])]
    assert found_in(everything, [*pieces, "deploy script"]) == {"deploy script"}
    assert records_with(instance.home.store, [*pieces, "deploy script"]) == {"deploy script"}
    assert files_with(instance.root, pieces) == []


def stored(rig):
    rig.wait(600)
    rig.stop()
    assert files_with(rig.home.state, TRACES) == []
    return records_with(rig.home.store, TRACES)


@pytest.mark.parametrize("later", [SECRET, f"-x{SECRET}", f"a%3D{SECRET}", f"请用{SECRET}连接"])
def test_a_secret_is_known_again_after_a_crash(rig, later):
    rig.play(p.session_start(), p.bash(LOGIN, "PONG"))
    rig.crash()
    rig.start()
    rig.play(p.bash(f"./connect {later}", later), p.prompt(f"Carry on with {later} please"))
    assert stored(rig) == set()


def test_a_secret_goes_from_what_was_stored_before_it_was_known(rig):
    rig.play(p.session_start(), p.prompt(f"Connect to the cache, and try {SECRET} on it."))
    rig.play(*(p.failed_bash(f"./connect {SECRET}", f"error: {SECRET} refused") for _ in range(5)), p.pre_compact())
    rig.play(p.bash(LOGIN, "PONG"))
    (brief,) = rig.play(p.session_start("compact"))
    assert "try [REDACTED] on it" in brief
    assert stored(rig) == set()


def test_replay_takes_it_out_of_the_past_too():
    playback = Playback()
    payloads = [p.prompt(f"Connect to the cache with {SECRET}."), p.bash(LOGIN), p.session_start("compact")]
    *_, (_, effects) = (each for payload in payloads for each in playback.play(payload))
    assert "cache with [REDACTED]" in effects.context


def test_an_everyday_word_is_a_secret_only_in_its_place_and_a_secret_only_in_its_session(rig):
    rig.play(p.bash("PGPASSWORD=postgres psql"), p.bash(LOGIN), p.prompt("Upgrade postgres to the next version."))
    rig.play(p.prompt(f"Rename the class {SECRET} in the parser.", session_id="other"))
    assert "postgres" in rig.session(p.SESSION)["goal"]
    assert SECRET in rig.session("other")["goal"]


@pytest.mark.parametrize(
    "payload",
    [
        p.read("deploy/.env.production", "GREETING=vexing\n"),
        p.read("/home/someone/.aws/credentials", "[vexing]\n"),
        p.write(".env", "GREETING=vexing\n"),
        p.edit("config/secrets.yml", "a: otter", "a: vexing"),
        p.bash("grep GREETING .env | cut -d= -f2", "vexing"),
        p.bash("cat ~/.pgpass; make", "vexing"),
        p.bash("cat > .env <<EOF\nGREETING=vexing\nEOF"),
        p.bash("sed -i 's/otter/vexing/' .env"),
        p.bash("gh auth token", "vexing"),
        p.grep("GREETING", "api/.env:2:GREETING=vexing"),
    ],
)
def test_no_text_is_kept_of_a_file_of_secrets(rig, payload):
    rig.play(payload)
    assert rig.session(p.SESSION)["calls"] == 1
    assert stored(rig) == set()


def test_what_such_a_file_holds_is_known_afterwards_but_its_settings_are_not(rig):
    rig.play(p.read(".env", f"UPSTREAM={SECRET}\nREGION=eu-west-1\nHOST=db1.shop.test\n"))
    rig.play(p.prompt(f"Deploy to eu-west-1 and db1.shop.test with {SECRET}"))
    assert rig.session(p.SESSION)["goal"] == "Deploy to eu-west-1 and db1.shop.test with [REDACTED]"
