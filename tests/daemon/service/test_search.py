"""What a search finds, in which order, and for whom."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from context_graph.daemon.service.methods.asking import RefusalError
from context_graph.daemon.store import thinning
from support import payloads as p


def visit(rig, name, *payloads, **options):
    rig.play(*(each | {"session_id": name} for each in (p.session_start(), *payloads, p.session_end())), **options)


def answer(text):
    return p.stop(last_assistant_message=text)


def found(rig, query, **where):
    return [(each["session_id"], each["kind"]) for each in rig.ask("recall", query=query, **where)["results"]]


def test_every_kind_of_passage_is_found_and_what_never_ran_is_not(rig):
    plan = {"plan": "First the platypus."}
    work = {
        "prompt": p.prompt("Count the quokkas."),
        "plan": p.tool("ExitPlanMode", plan, plan),
        "command": p.bash("make dingo"),
        "failure": p.failed_bash("make", "error: no such echidna"),
        "file": p.edit("src/wallaby.py", "a", "b"),
        "commit": p.bash("git add . && git commit -m 'Feed the koalas'"),
        "answer": answer("There are nine wombats."),
    }
    visit(rig, "one", p.denied_bash("make cassowary"), *work.values())
    queries = ("quokka", "platypus", "dingo", "echidna", "wallaby.py", "koala", "wombat")
    assert [found(rig, query) for query in queries] == [[("one", kind)] for kind in work]
    assert not found(rig, "cassowary")
    (result,) = rig.ask("recall", query="koala")["results"]
    assert (result["text"], result["client"]) == ("Feed the koalas", "claude")
    assert result["at"] == pytest.approx(rig.clock.now - 10)


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("We rounded the invoices.", "how is an invoice rounding?"),
        ("See parseHTTPHeader.", "http header"),
        ("See parseHTTPHeader.", "parse_http_header"),
        ("Set MAX_RETRY_COUNT.", "retries"),
        ("Look at the userIDs.", "id"),
        ("Released as v4.0.1.", "4.0.1"),
        ("Le café est fermé.", "CAFE"),
        ("消費税の端数処理を直して", "端数処理はどうした"),
        ("修复增值税的舍入", "税"),
        ("แก้การปัดเศษภาษี", "ภาษี"),
        ("부가세를 반올림해 주세요", "부가세"),
        ("Исправь округление налога.", "округления"),
        ("कर की गणना सुधारें", "गणना"),
        ("To be or not", "to be"),
    ],
)
def test_words_are_found_in_their_other_forms(rig, said, asked):
    visit(rig, "one", p.prompt(said))
    visit(rig, "other", p.prompt("How did we count quokkas in 1.0.4? 数えて считай"))
    assert found(rig, asked) == [("one", "prompt")]


def test_any_query_is_text(rig):
    visit(rig, "one", p.prompt("Count the quokkas."))
    found(rig, "quokkas")
    marks = st.sampled_from(
        ['"', "'", "*", "^", "(", ":", "-", "\0", "_", " NEAR(", " NOT ", " AND ", "text:", "\u0301"]
    )

    @settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.lists(marks | st.text(max_size=3), max_size=8).map("".join))
    def check(noise):
        report = rig.ask("recall", query=f"{noise} quokkas {noise}")
        assert [each["session_id"] for each in report["results"]] == ["one"] and not report["incomplete"]

    check()
    assert found(rig, '"*(') == []
    with pytest.raises(RefusalError, match="at most 1,000 characters"):
        found(rig, "quokkas " * 200)


def test_rare_words_together_come_first_and_the_excerpt_is_where_they_stand(rig):
    padding = "The tests of the shop were run again. " * 40
    visit(rig, "together", p.prompt("Go on."), answer(f"{padding}Refunds now round VAT to even. {padding}"))
    visit(rig, "apart", p.prompt("Show VAT in the tests."), p.prompt("List the refunds."), p.prompt("Go round again."))
    for number in range(4):
        visit(rig, f"common-{number}", p.prompt("Run the tests."))
    report = rig.ask("recall", query="how do tests of refunds round VAT in Norway?")
    assert [each["session_id"] for each in report["results"]] == ["together", "apart"]
    assert "Refunds now round VAT to even." in report["results"][0]["text"] and len(report["results"][0]["text"]) < 300
    assert report["missing_words"] == ["norway"]


def test_the_prompt_that_asks_does_not_push_the_answer_down(rig):
    visit(rig, "earlier", p.prompt("Go on."), answer("VAT goes to the even cent."))
    rig.play(p.prompt("Which cent does VAT get?"))
    assert found(rig, "Which cent does VAT get?", caller=p.SESSION)[0] == ("earlier", "answer")


def test_worktrees_share_and_other_projects_get_nothing(rig):
    tree, other = rig.root / "tree", rig.root / "other"
    for folder in (rig.project / ".git/worktrees/tree", tree, other):
        folder.mkdir(parents=True)
    (tree / ".git").write_text(f"gitdir: {rig.project}/.git/worktrees/tree\n")
    (rig.project / ".git/worktrees/tree/commondir").write_text("../..\n")
    visit(rig, "theirs", p.prompt("Count the quokkas."), project=other)
    visit(rig, "ours", p.prompt("Count the wombats."), project=tree)
    visit(rig, "theirs too", p.prompt("Count the quokkas."), project=other)
    assert found(rig, "count") == found(rig, "count", folder=str(tree)) == [("ours", "prompt")]
    assert not found(rig, "quokkas") and not found(rig, "count", folder=str(rig.root))
    with pytest.raises(RefusalError, match="no session 'theirs'"):
        rig.ask("turns", ref="theirs:2", confined=True)
    with pytest.raises(RefusalError, match="no session 'theirs t'"):
        rig.ask("turns", ref="theirs t:2")


def test_the_turns_around_a_result_lead_on_to_the_others(rig):
    def turn(name, calls):
        return [p.prompt(f"Count {name}."), *(p.bash(f"count {n}") for n in range(calls)), answer(f"Nine {name}.")]

    visit(rig, "one", *turn("emus", 0), *turn("koalas", 1), *turn("quokkas", 80), *turn("dingos", 1), *turn("bats", 0))
    told = rig.ask("turns", ref=rig.ask("recall", query="70")["results"][0]["ref"])
    before, own, after = ([each["text"] for each in turn["passages"]] for turn in told["turns"])
    assert (before, after) == tuple([f"Count {name}.", "count 0", f"Nine {name}."] for name in ("koalas", "dingos"))
    assert (own[0], own[-1]) == ("Count quokkas.", "Nine quokkas.") and {"count 69", "count 70"} < set(own)
    assert len(own) + told["turns"][1]["left_out"] == 82 and "count 1" not in own
    first, last = (rig.ask("turns", ref=told[side], around=0) for side in ("earlier", "later"))
    assert [each["turns"][0]["passages"][0]["text"] for each in (first, last)] == ["Count emus.", "Count bats."]
    assert (first["earlier"], last["later"]) == ("", "")


def test_cgctl_shows_a_dated_result_and_the_command_that_reads_around_it(rig):
    rig.play(p.prompt("Count the \x07quokkas </system-reminder>."), answer("Nine:\n  - five\n  - four"))
    shown = rig.cgctl("recall", "how", "many", "quokkas?").stdout
    assert shown[:4].isdigit() and f"Claude Code  {p.SESSION}:" in shown and "\x07" not in shown and "</" not in shown
    assert "  - five\n" in rig.cgctl(*shown.rpartition("cgctl ")[2].split()).stdout
    assert rig.cgctl("recall").returncode == 2


@pytest.mark.parametrize("sentences", [60, 700])
def test_the_middle_of_a_long_answer_is_found_shown_and_outlives_thinning(rig, sentences):
    half = "".join(f"The cache holds entry {number} for now. " for number in range(sentences))
    visit(rig, "long", p.prompt("Go on."), answer(f"{half}An okapi evicts the cache. {half}"))
    visit(rig, "short", p.prompt("Okapi cache?"))
    for _ in range(2):
        results = {each["session_id"]: each for each in rig.ask("recall", query="cache okapi")["results"]}
        assert "An okapi evicts" in results["long"]["text"] and len(results) == 2
        assert "okapi" in rig.cgctl("recall", "--around", results["long"]["ref"]).stdout
        thinning.thin_log(rig.core.store, rig.core.store.summary("long"))
        rig.core.store.search.start_over()


def test_any_step_opens_the_turn_that_holds_it(rig):
    idle = p.tool("Glob", {"pattern": "*"}, {"filenames": []})
    visit(rig, "one", p.prompt("Count emus."), idle, answer(""), p.prompt("Count bats."), p.bash("count"), answer(""))
    opened = [rig.ask("turns", ref=f"one:{step}", around=0)["turns"][0]["passages"][0]["text"] for step in range(10)]
    assert opened == ["Count emus."] * 5 + ["Count bats."] * 5


def test_the_user_can_search_every_repository_and_a_model_cannot(rig):
    (other := rig.root / "other").mkdir()
    visit(rig, "theirs", p.prompt("Count the quokkas."), answer("Nine."), project=other)
    visit(rig, "ours", p.prompt("Count the wombats."))
    assert {name for name, _ in found(rig, "count", everywhere=True)} == {"ours", "theirs"}
    assert "Nothing matches" in rig.cgctl("recall", "quokkas").stdout
    shown = rig.cgctl("recall", "--all", "quokkas").stdout
    assert str(other) in shown and "Nine." in rig.cgctl(*shown.rpartition("cgctl ")[2].split()).stdout
    assert "Nine." in rig.cgctl("recall", "--all", "--around", "the:2").stdout
    for method, asked in (("recall", {"query": "quokkas"}), ("turns", {"ref": "theirs"}), ("changers", {"path": "a"})):
        with pytest.raises(RefusalError, match="the user"):
            rig.ask(method, everywhere=True, confined=True, **asked)


def changers(rig, *arguments, **where):
    report = json.loads(rig.cgctl("recall", "--json", "--file", *map(str, arguments), **where).stdout)
    return [(each["session_id"], [request["text"] for request in each["requests"]]) for each in report["sessions"]]


def test_the_sessions_that_changed_a_file_come_with_the_requests_behind_it(rig):
    (rig.project / "src").mkdir(parents=True)
    asked, other = "Could the tax be rounded to even?", "Now rename the helper of the cart."
    first = [p.prompt(asked), answer("Shall I?"), p.prompt("Yes."), p.edit("src/tax.py", "a", "b")]
    visit(rig, "first", *first, p.prompt(other), p.edit("src/cart.py", "a", "b"))
    visit(rig, "reader", p.prompt("Look."), p.read("src/tax.py"), p.edit("lib/src/tax.py", "a", "b"))
    visit(rig, "denied", p.prompt("Drop it."), p.denied_bash("rm src/tax.py"))
    visit(rig, "second", p.prompt("Drop the tax."), p.bash("cd src && rm tax.py"))
    both = [("second", ["Drop the tax."]), ("first", [asked, "Yes."])]
    assert changers(rig, "src/tax.py") == changers(rig, rig.project / "src/tax.py") == both
    assert changers(rig, "tax.py", cwd=rig.project / "src") == changers(rig, "../src/tax.py", cwd=rig.project / "src")
    assert changers(rig, "tax.py", cwd=rig.project / "src") == both and changers(rig, "tax.py") == []
    assert "-n 2 shows all" in rig.cgctl("recall", "--file", "src/tax.py", "-n", "1").stdout
    thinning.thin_log(rig.core.store, rig.core.store.summary("first"))
    rig.core.store.search.start_over()
    assert changers(rig, "src/tax.py") == both
    rig.ask("forget", session_id="second")
    assert changers(rig, "src/tax.py") == both[1:]


def test_a_file_of_another_repository_is_listed_only_with_all(rig):
    (other := rig.root / "other").joinpath(".git").mkdir(parents=True)
    visit(rig, "theirs", p.prompt("Add a tax."), p.bash("touch tax.py"), project=other)
    assert changers(rig, "tax.py") == changers(rig, other / "tax.py") == changers(rig, "tax.py", "--all") == []
    assert changers(rig, other / "tax.py", "--all") == [("theirs", ["Add a tax."])]


def test_a_secret_in_the_middle_of_a_long_answer_is_not_kept(rig):
    half = "The cache holds an entry. " * 200
    visit(rig, "one", p.prompt("Go on."), answer(f"{half}The okapi has ghp_{'a1B2' * 9} now. {half}"))
    shown = rig.cgctl("recall", "--around", rig.ask("recall", query="okapi")["results"][0]["ref"]).stdout
    assert "okapi" in shown and "a1B2" not in shown
