"""A fix that does not work, over several prompts."""

import pytest

from context_graph.daemon.engine.records import Request
from context_graph.daemon.engine.settings import Settings
from context_graph.daemon.engine.step import step
from context_graph.daemon.ingest.playback import Playback
from context_graph.daemon.loops import Outcome
from support import payloads as p

REPORT = p.prompt("The calendar shows the wrong week after New Year, please fix it")
AGAIN = p.prompt("it's still broken, same problem")
ERROR = "ValueError: week 53 is out of range"


def fix(n):
    return p.edit(f"cal/week{n}.py", "iso", f"iso{n}")


def play(*payloads, playback=None, **settings):
    playback = playback or Playback(Settings(**settings))
    return playback, [effects for payload in payloads for _, effects in playback.play(payload)]


def nudges(results):
    return [effects.intervention.text for effects in results if effects.intervention]


def test_the_nudge_gives_each_attempt_and_what_was_run():
    undo = p.edit("cal/week1.py", "iso1", "iso")
    _, results = play(REPORT, fix(1), p.pytest_run(), p.stop(), AGAIN, undo, fix(2), p.stop(), AGAIN)
    assert nudges(results)[-1].splitlines()[1:] == [
        '- After "The calendar shows the wrong…": edited cal/week1.py; then `pytest -q` passed.',
        '- After "it\'s still broken, same problem": edited cal/week1.py, cal/week2.py, '
        "undoing an earlier attempt; no run seen afterwards.",
        "No run was seen to reproduce the problem before an edit.",
    ]
    assert all(0.5 < effects.moment.ic < 0.7 for effects in results if effects.intervention)


def test_the_nudge_says_whether_the_users_command_was_run():
    report = p.prompt(f"$ python cal/show.py 2027\n{ERROR}\nfix this")
    assert "`python cal/show.py 2027` has not been run" in nudges(play(report, fix(1), AGAIN)[1])[-1]
    shown = p.failed_bash("python cal/show.py 2027", ERROR)
    assert "reproduced the failure" in nudges(play(report, shown, fix(1), AGAIN)[1])[-1]


def test_many_long_attempts_fit():
    def attempt(n):
        edits = [p.edit(f"{'deep/' * 20}{'long' * 20}{n}{m}.py", "a", "b") for m in range(9)]
        return [*edits, p.failed_bash(f"./run {'x' * 200}", f"Error: {n} {'y' * 300}"), AGAIN]

    texts = nudges(play(REPORT, *(payload for n in range(9) for payload in attempt(n)))[1])
    assert len(texts) == 9 and max(map(len, texts)) <= 600 and texts[-1].endswith("before an edit.")


def test_it_outlives_calls_and_questions_and_closes_when_the_user_is_content():
    playback, results = play(
        REPORT, fix(1), AGAIN, p.read("cal/week1.py"), p.prompt("ok, go on"), fix(2), p.pytest_run()
    )
    assert results[-1].moment.findings == ["still_broken"] and results[-1].moment.status == "Degraded"
    assert len(nudges(results)) == 1
    _, [thanks] = play(p.prompt("great, thanks. commit it"), playback=playback)
    [loop] = playback.loops.values()
    assert (loop.cycle.outcome, thanks.moment.findings, thanks.moment.status) == (Outcome.CLOSED, [], "Healthy")


def test_a_reproduction_that_comes_right_closes_it():
    run = "python cal/show.py"
    playback, results = play(REPORT, fix(1), AGAIN, p.failed_bash(run, ERROR), fix(2), p.bash(run, "week 1"))
    [loop] = playback.loops.values()
    assert loop.cycle.outcome is Outcome.CLOSED and not results[-1].moment.findings


def test_a_session_that_ends_on_it_has_not_closed_it():
    [loop] = play(REPORT, fix(1), AGAIN, p.session_end())[0].loops.values()
    assert loop.cycle.outcome is Outcome.ABANDONED


def test_one_failure_after_the_edits_of_three_prompts():
    def rounds(errors):
        prompts = [REPORT, p.prompt("go on"), p.prompt("ok, try that")]
        runs = [p.failed_bash("python cal/show.py", error) for error in errors]
        return nudges(play(*(each for n in range(3) for each in (prompts[n], fix(n), runs[n])))[1])

    [text] = rounds([ERROR] * 3)
    assert "each of 3 prompts" in text and ERROR in text and "edited cal/week2.py; the same run failed" in text
    assert not rounds([ERROR, "KeyError: 'day'", ERROR])


@pytest.mark.parametrize("failing", [True, False])
def test_an_edit_that_goes_to_and_fro_over_prompts_counts_if_something_fails(failing):
    run = p.failed_bash("python cal/show.py", ERROR) if failing else p.pytest_run()
    back = p.edit("cal/week1.py", "iso1", "iso")
    _, results = play(REPORT, fix(1), run, p.prompt("ok, go on"), back, p.prompt("yes, do that"), fix(1))
    assert any("undone and made again" in text for text in nudges(results)) == failing


def test_an_attempt_is_told_without_its_housekeeping():
    restart = p.bash("rm -f cal.sqlite; cd cal && ./serve --port 81 2>&1 | tail -3", "ready")
    assert "edited cal/week1.py; then `./serve --port 81` gave" in nudges(play(REPORT, fix(1), restart, AGAIN)[1])[0]


def test_with_nothing_tried_there_is_nothing_to_say():
    assert not nudges(play(REPORT, AGAIN)[1])


OTHER_WORK = [p.prompt("Add a dark theme to the settings dialog"), p.edit("ui/theme.py", "light", "dark"), p.stop()]


def test_only_the_attempts_at_that_problem_are_listed():
    [text] = nudges(play(REPORT, fix(1), p.stop(), *OTHER_WORK, p.prompt("the calendar week is still wrong"))[1])
    assert "cal/week1.py" in text and "theme" not in text


def test_a_problem_that_was_never_worked_on_has_no_attempts():
    assert not nudges(play(REPORT, p.stop(), *OTHER_WORK, p.prompt("the calendar week is still wrong"))[1])


@pytest.mark.parametrize(
    "words",
    ["the avatar upload is broken again", "Invoices still lose their footer and watermark when exported as a PDF"],
)
def test_another_problem_is_not_this_one_again(words):
    assert not nudges(play(REPORT, fix(1), p.stop(), p.prompt(words))[1])


@pytest.mark.parametrize("words", ["it still hangs", "sigue igual", "还是不行"])
def test_a_few_words_mean_the_report_before_them(words):
    assert nudges(play(REPORT, fix(1), p.stop(), p.prompt(words))[1])


@pytest.mark.parametrize(("second", "same"), [(ERROR, True), ("KeyError: 'timezone'", False)])
def test_a_pasted_error_decides(second, same):
    def paste(words, error):
        return p.prompt(
            f'{words}\nTraceback (most recent call last):\n  File "cal/show.py", line 8, in render\n{error}'
        )

    assert bool(nudges(play(paste("it crashes", ERROR), fix(1), p.stop(), paste("still crashes", second))[1])) == same


@pytest.mark.parametrize("work", [[], [p.read("cal/week1.py")], [fix(2)]])
def test_a_prompt_sent_again_after_an_interrupt_is_no_complaint_about_that_turn(work):
    report = p.prompt("The agenda still overlaps the sidebar on tablets, same problem in the month view")
    assert not nudges(play(*OTHER_WORK, report, *work, report)[1])
    assert nudges(play(*OTHER_WORK, report, fix(2), p.stop(), report)[1])


def test_a_question_may_come_between_the_attempt_and_the_complaint():
    aside = [p.prompt("Which library parses the locale?"), p.stop()]
    assert nudges(play(REPORT, fix(1), p.stop(), *aside, AGAIN)[1])


@pytest.mark.parametrize(("answer", "same"), [("The banner now uses ISO numbering.", True), ("Done.", False)])
def test_the_user_may_go_on_in_the_agents_words(answer, same):
    words = p.prompt("it is still wrong, silly banner on my tablet, laptop, phone and kiosk")
    assert (
        bool(
            nudges(
                play(
                    p.prompt("The calendar is broken after New Year"),
                    fix(1),
                    p.stop(last_assistant_message=answer),
                    words,
                )[1]
            )
        )
        == same
    )


def test_the_same_attempts_are_not_told_twice():
    assert len(nudges(play(REPORT, fix(1), p.stop(), AGAIN, p.stop(), p.prompt("nope, same thing"))[1])) == 1


def test_the_answer_to_a_proposal_is_an_attempt_at_the_report():
    [text] = nudges(play(REPORT, p.stop(), p.prompt("yes"), fix(1), p.stop(), AGAIN)[1])
    assert 'After "The calendar shows' in text


@pytest.mark.parametrize("settings", [{"mode": "observe"}, {"withhold_share": 1}])
def test_it_lowers_ic_even_where_nothing_is_said(settings):
    _, results = play(REPORT, fix(1), AGAIN, fix(2), **settings)
    assert not nudges(results) and results[-1].moment.ic < 0.7


def test_a_nudge_that_was_not_printed_comes_with_the_next_call():
    world = Playback().world
    results = [step(world, Request(event), Settings()) for event in p.events(REPORT, fix(1), AGAIN, p.read("a.py"))]
    assert results[-2].intervention.id == results[-1].intervention.id


@pytest.mark.parametrize(
    "words",
    [
        "Good, that did it. The newsletter sender is still failing.",
        "The calendar is fine now. The XML feed is still broken though.",
        "the calendar works but uploads still fail",
        "The avatar cropper still doesn't work.",
        "I think the payroll import is still broken",
    ],
)
def test_a_complaint_that_names_something_else_is_about_something_else(words):
    assert not nudges(play(REPORT, fix(1), p.stop(), p.prompt(words))[1])


@pytest.mark.parametrize(
    "words", ["hmm still broken", "nope still broken", "the app still crashes", "I still get a blank screen"]
)
def test_a_complaint_that_names_nothing_points_back(words):
    assert nudges(play(REPORT, fix(1), p.stop(), p.prompt(words))[1])


@pytest.mark.parametrize(
    "work",
    [
        p.edit("cal/planner.py", "a", "b"),
        p.edit("cal/a.py", "x", "planner.reset()"),
        p.failed_bash("python cal/show.py", "RuntimeError: the planner has no week"),
    ],
)
def test_the_broken_thing_may_have_its_name_from_the_work(work):
    words = p.prompt("The planner is still broken.")
    assert nudges(play(REPORT, fix(1), work, p.stop(), words)[1])
    assert not nudges(play(REPORT, fix(1), p.stop(), words)[1])
