"""Wandering off the goal is drift. Each thing that only looks like it is shown beside the same calls without it."""

import pytest

from context_graph.daemon.findings.drift.closeness import allowance
from context_graph.daemon.findings.drift.goal import WINDOW
from context_graph.daemon.findings.drift.lexicon import shipped_table
from context_graph.daemon.findings.kinds import Kind
from support import payloads as p
from support.work import GENOMES, INVOICES, SPRITES, Agent, Subject, at_work


def test_work_on_the_goal_is_left_alone():
    bearings = Agent().does(p.prompt(INVOICES.request), *INVOICES.calls(200))
    assert not any(bearing.drift for bearing in bearings)
    assert min(bearing.terms.value for bearing in bearings) > 0.9


def test_other_work_is_drift_for_as_long_as_it_goes_on():
    bearings = at_work().does(*SPRITES.calls(80))
    assert not any(bearing.drift for bearing in bearings[:6])
    assert all(bearing.drift and bearing.terms.value < 0.5 for bearing in bearings[WINDOW - 1 :])


def test_the_evidence_names_both_subjects():
    bearing = at_work().does(*SPRITES.calls(WINDOW))[-1]
    edited, earlier = bearing.drift.evidence.split("The earlier work")
    assert bearing.drift.kind is Kind.DRIFT and SPRITES.path in edited and INVOICES.path in earlier
    now, before = bearing.terms.evidence.split("The goal")
    assert SPRITES.path in now and any(name in now for name in SPRITES.symbols)
    assert INVOICES.path in before and "round_vat" in before


def test_the_evidence_keeps_both_subjects_when_names_are_long():
    deep = Subject("", "very/" * 40 + "long" * 11 + ".py", [name * 3 for name in SPRITES.symbols])
    evidence = at_work().does(*deep.calls(WINDOW))[-1].drift.evidence
    assert len(evidence) <= 280
    assert INVOICES.path in evidence


def test_a_return_clears_the_finding_and_the_detour_is_not_adopted():
    agent = at_work()
    assert agent.strays(*SPRITES.calls(40))
    assert not any(bearing.drift for bearing in agent.does(*INVOICES.calls(30))[2:])
    assert agent.strays(*SPRITES.calls(WINDOW))


def test_idle_commands_do_not_pass_for_a_return():
    agent = at_work()
    agent.does(*SPRITES.calls(20))
    assert agent.does(p.bash("ls"), p.bash("git status"), p.bash("pwd"))[-1].drift


def test_a_short_detour_is_not_drift():
    assert not at_work().drifts(*SPRITES.calls(7), *INVOICES.calls(20))


def test_the_project_folder_does_not_make_calls_related():
    folder = "/srv/quokka_labs/zephyr-wombat/main_checkout"
    script = [p.prompt(INVOICES.request, cwd=folder), *INVOICES.calls(24, cwd=folder), *SPRITES.calls(12, cwd=folder)]
    assert Agent().does(*script, project=folder)[-1].drift


def test_with_no_goal_there_is_no_drift():
    assert not Agent().drifts(*INVOICES.calls(24), *SPRITES.calls(24))


def test_a_subagent_drifts_from_its_own_prompt():
    start = p.subagent_start("a1", INVOICES.request)
    assert Agent().drifts(start, *INVOICES.calls(24, agent_id="a1"), *SPRITES.calls(WINDOW, agent_id="a1"))


@pytest.mark.parametrize(
    "words",
    [
        SPRITES.request,
        "yes",
        "Do the other thing we talked about",
        "缩放相机时精灵会闪烁，请找出原因。",
        "Спрайты мерцают при приближении камеры. Найди причину.",
    ],
)
def test_the_work_that_follows_any_prompt_is_the_goal(words):
    agent = at_work()
    assert not agent.drifts(p.prompt(words), *SPRITES.calls(40))
    assert agent.drifts(*GENOMES.calls(WINDOW))


def test_yes_keeps_the_goal():
    agent = at_work()
    agent.does(p.prompt("yes, go on"), *[p.bash(f"git log -{n}") for n in range(8)])
    assert not agent.drifts(*INVOICES.calls(20))
    assert "round_vat" in agent.does(*SPRITES.calls(WINDOW))[-1].terms.evidence


def test_a_prompt_ends_a_drift_and_accepts_the_work():
    agent = at_work()
    assert agent.drifts(*SPRITES.calls(20))
    assert not agent.drifts(p.prompt("that is fine, carry on"), *SPRITES.calls(30))


def test_a_notification_is_not_the_user():
    assert at_work().drifts(p.notification(), *SPRITES.calls(WINDOW))


def test_a_prompt_that_only_points_to_a_file():
    agent = Agent()
    assert not agent.drifts(p.prompt("Do what TASK.md says"), p.read("TASK.md", SPRITES.request), *SPRITES.calls(40))
    assert agent.drifts(*GENOMES.calls(WINDOW))


@pytest.mark.parametrize(("named", "drifts"), [("NEXT.md", False), ("OTHER.md", True)])
def test_a_file_that_the_user_named_may_be_read_late(named, drifts):
    agent = at_work(request=f"{INVOICES.request} After that see {named}")
    assert agent.drifts(p.read("docs/NEXT.md", SPRITES.request), *SPRITES.calls(30)) == drifts


def test_prose_in_an_unspaced_script_can_hold_to_its_goal_or_leave_it():
    def chapter(path, text, count):
        return [p.edit(path, text[n : n + 12], text[n + 3 : n + 18]) for n in range(count)]

    tea = "绿茶采摘之后需要杀青揉捻干燥才能保存香气而红茶经过完全发酵所以汤色明亮滋味醇厚乌龙介于两者之间"
    stars = "恒星内部通过核聚变释放能量当燃料耗尽便会坍缩成为白矮或者黑洞银河系中心就藏着一个巨型天体"
    agent = Agent()
    assert not agent.strays(p.prompt("请润色关于茶叶的一章"), *chapter("茶叶.md", tea, 28))
    assert agent.strays(*chapter("恒星.md", stars, 16))


@pytest.mark.parametrize(("second", "drifts"), [(SPRITES, False), (GENOMES, True)])
def test_the_next_thing_that_the_prompt_asked_for(second, drifts):
    agent = at_work(request=f"1. {INVOICES.request}\n2. {second.request}")
    assert agent.drifts(*SPRITES.calls(30)) == drifts


@pytest.mark.parametrize(("second", "drifts"), [("Stop the sprite shader flickering", False), ("Write docs", True)])
def test_the_next_open_task(second, drifts):
    agent = at_work(calls=2)
    agent.does(p.todo_write({"Round VAT": "in_progress", second: "pending"}), *INVOICES.calls(24))
    assert agent.drifts(*SPRITES.calls(30)) == drifts


@pytest.mark.parametrize(("remaining", "drifts"), [(["The second bug"], False), ([], True)])
def test_ticking_off_a_task_leads_to_the_next_however_vague(remaining, drifts):
    agent = at_work(calls=2)
    agent.does(*(p.task_create(str(n), subject) for n, subject in enumerate(["Round VAT", *remaining])))
    agent.does(*INVOICES.calls(24), p.task_update("0"))
    nearby = Subject("", "billing/sprite.py", [f"invoice_{name}" for name in SPRITES.symbols])
    assert agent.strays(*nearby.calls(30)) == drifts


def test_a_plan_made_while_wandering_is_no_excuse():
    plan = {"Find the sprite shader": "in_progress", "Fix the camera zoom": "pending"}
    ticked = plan | {"Find the sprite shader": "completed"}
    script = [p.todo_write(plan), *SPRITES.calls(5), p.todo_write(ticked), *SPRITES.calls(8)]
    assert at_work().drifts(*script)


def test_new_work_may_follow_a_commit_but_a_commit_does_not_excuse_drift():
    commit = p.bash("git commit -am 'Done'")
    assert not at_work().drifts(commit, *SPRITES.calls(30))
    assert at_work().does(*SPRITES.calls(20), commit, *SPRITES.calls(4))[-1].drift


@pytest.mark.parametrize(
    "answer", [p.tool("AskUserQuestion", {"question": "What next?"}, "The flicker"), p.denied_bash("make release")]
)
def test_the_user_may_redirect_through_a_tool(answer):
    assert not at_work().drifts(answer, *SPRITES.calls(30))


def test_chores_are_not_drift():
    chores = ["git status", "git diff --stat", "ruff check .", "ruff format .", "mypy .", "git log --oneline", "ls -la"]
    script = [*(p.bash(command, "ok") for command in chores), p.edit("CHANGELOG.md", "Unreleased", "Fixed")]
    assert not at_work().strays(*script, *(p.bash(command, "ok") for command in chores * 2))


def test_polling_is_not_drift():
    polls = [p.bash("gh run view --json conclusion | tee ci-status.txt", f"step {n}") for n in range(50)]
    assert not at_work().strays(*polls)


def test_research_on_the_web_is_not_drift():
    topics = ["bankers rounding", "HMRC notice", "Umsatzsteuer Rundung", "IEEE ties", "Stripe proration", "Avalara"]
    searches = [p.tool("WebSearch", {"query": f"{topic} {n}"}, "Ten links") for n in range(3) for topic in topics]
    assert not at_work().strays(*searches)


def test_calls_that_fail_are_given_more_room():
    def room(run):
        agent = at_work()
        agent.does(*SPRITES.calls(4), *(run(f"make shader_{n}x") for n in "abcdefgh"))
        return allowance(agent.goal.window, agent.goal.seen, agent.goal.calls, shipped_table())

    assert room(p.failed_bash) > 2 * room(p.bash)
