"""A result says when the record shows that its work was taken back, and is silent in doubt."""

import pytest

from context_graph.daemon.mcp import results
from context_graph.daemon.store import thinning
from support import payloads as p

FILE = "src/tax.py"
END = "end"  # Of a session. The next one starts.


def there():
    return p.edit(FILE, "floor(x)", "round(x)")


def back():
    return p.edit(FILE, "round(x)", "floor(x)")


def commit():
    return p.bash("git commit -am 'Round the tax of every single line of an invoice to the nearest cent, and test it'")


def revert(verb="Revert"):
    subject = "Round the tax of every single line of an invoice to the nearest cent, and test it"
    return p.bash("git revert --no-edit HEAD", f'Auto-merging a\n[main 1a2b3c4] {verb} "{subject}"\n 1 file changed')


def play(rig, done, *later):
    """Each of `later` is a call in a turn of its own."""
    name, said = "one", p.stop(last_assistant_message="The gecko is in.")
    rig.play(*(each | {"session_id": name} for each in (p.session_start(), p.prompt("Mend the tax."), *done, said)))
    for call in later:
        if call == END:
            rig.play(p.session_end(session_id=name), p.session_start(session_id=(name := f"{name}-next")))
        else:
            rig.play(*(each | {"session_id": name} for each in (p.prompt("Think again."), call, p.stop())))


def undone(rig, query="gecko"):
    return [each["text"] for each in rig.ask("recall", query=query)["results"][0]["undone"]]


SURE = {
    "reversed": ([there()], [back()], f"Changed back: {FILE}."),
    "reversed in a later session": ([there(), commit()], [END, back()], f"Changed back: {FILE}."),
    "reversed, then other work": ([there()], [back(), p.edit(FILE, "a", "b")], f"Changed back: {FILE}."),
    "written as it was": ([p.write(FILE, "new", "old")], [p.write(FILE, "old", "new")], f"Changed back: {FILE}."),
    "checked out": ([there()], [p.bash(f"git checkout -- {FILE} && pytest | tail")], f"Restored from git: {FILE}."),
    "restored": ([there()], [p.bash("cd src && git restore tax.py")], f"Restored from git: {FILE}."),
    "all restored": ([there()], [p.bash("git restore .")], f"Restored from git, if tracked: {FILE}."),
    "reset": ([there()], [p.bash("git reset --hard HEAD")], f"Restored from git, if tracked: {FILE}."),
    "removed": ([p.write(FILE, "new")], [END, p.bash(f"git rm {FILE} && git commit -m Drop")], f"Removed: {FILE}."),
    "folder removed": ([p.write(FILE, "new")], [p.bash("rm -rf src; ls")], f"Removed: {FILE}."),
    "one of two": (
        [there(), p.write("b.py", "b")],
        [p.bash("rm b.py")],
        "Removed: b.py (1 of the 2 files changed here).",
    ),
    "reverted": ([there(), commit()], [END, revert()], "A commit made here was reverted."),
}
IN_DOUBT = {
    "only words": ([there()], [p.stop(last_assistant_message="I reverted that and removed src/tax.py.")]),
    "another file": ([there()], [p.edit("b.py", "round(x)", "floor(x)")]),
    "the reverse came first": ([back(), p.prompt("No."), there()], []),
    "one edit of two": ([there(), p.edit(FILE, "a", "b")], [back()]),
    "made again": ([there()], [back(), END, there()]),
    "taken out to see a test fail": ([there(), commit()], [back(), p.bash(f"git checkout {FILE}")]),
    "committed first": ([there(), commit()], [p.bash(f"git restore {FILE}")]),
    "staged first": ([there()], [p.bash(f"git add -A && git restore {FILE}")]),
    "the user may have committed": ([there()], [END, p.bash(f"git restore {FILE}")]),
    "a later edit may be all that went": ([there()], [p.edit(FILE, "a", "b"), p.bash(f"git restore {FILE}")]),
    "only unstaged": ([there()], [p.bash(f"git restore --staged {FILE}")]),
    "from another branch": ([there()], [p.bash(f"git checkout topic -- {FILE}")]),
    "a side of a merge": ([there()], [p.bash(f"git checkout --ours {FILE}")]),
    "not tracked": ([p.write(FILE, "new")], [p.bash("git reset --hard")]),
    "reset elsewhere": ([there()], [p.bash("cd /tmp/copy && git reset --hard"), p.bash("git -C /tmp/b reset --hard")]),
    "restored elsewhere": ([there()], [p.bash("git -C /tmp/copy restore .")]),
    "failed": ([there()], [p.failed_bash(f"git restore {FILE}", "error: pathspec did not match")]),
    "denied": ([there()], [p.denied_bash(f"rm {FILE}")]),
    "perhaps not run": ([there()], [p.bash(f"test -f a || rm {FILE}"), p.bash(f"test -f a && rm {FILE}; ls")]),
    "moved": ([there()], [p.bash(f"git mv {FILE} src/vat.py")]),
    "only untracked": ([there()], [p.bash(f"git rm --cached {FILE}")]),
    "removed and built again": ([there()], [p.bash(f"rm {FILE} && ./generate")]),
    "removed and written again": ([there()], [p.bash(f"rm {FILE}"), END, p.write(FILE, "new")]),
    "its own scratch file": ([p.write("try.py", "x"), p.bash("rm try.py")], []),
    "a revert that is only shown": ([commit()], [p.bash("cat log", revert()["tool_response"]["stdout"])]),
    "applied again": ([commit()], [revert(), revert("Reapply")]),
    "two commits of one name": ([commit()], [commit(), revert()]),
}


@pytest.mark.parametrize("case", SURE)
def test_what_took_the_work_back_is_named_also_after_thinning(rig, case):
    done, later, text = SURE[case]
    play(rig, done, *later)
    assert undone(rig) == [text]
    rig.core.persist()
    for summary in list(rig.core.store.summaries()):
        assert thinning.thin_log(rig.core.store, summary)
    rig.core.store.search.start_over()
    assert undone(rig) == [text]


@pytest.mark.parametrize("case", IN_DOUBT)
def test_nothing_is_said_in_doubt(rig, case):
    done, later = IN_DOUBT[case]
    play(rig, done, *later)
    assert undone(rig) == []


def test_another_repository_undoes_nothing(rig):
    (other := rig.root / "other").mkdir()
    play(rig, [there()])
    rig.play(p.prompt("Drop it.", session_id="theirs"), p.bash(f"rm {FILE}", session_id="theirs"), project=other)
    assert undone(rig) == []


def test_a_call_answers_only_for_itself(rig):
    play(rig, [there(), p.bash("make dingo")], back())
    assert undone(rig, "dingo") == [] and undone(rig, "mend") == [f"Changed back: {FILE}."]


def test_cgctl_shows_it_with_a_reference_that_opens_the_later_turn(rig):
    play(rig, [there()], END, back())
    ref = rig.cgctl("recall", "gecko").stdout.partition(f"undone   Changed back: {FILE}. See ")[2].partition(",")[0]
    assert "Think again." in rig.cgctl("recall", "--around", ref).stdout
    assert ref in rig.cgctl("recall", "--around", "one:2").stdout
    rig.ask("forget", session_id="one-next")
    assert undone(rig) == []


def test_a_model_is_told_too(rig):
    play(rig, [there()], back())
    (match,) = results.Recalled.of(rig.ask("recall", query="gecko", confined=True)).results
    (turn,) = results.Turns.of(rig.ask("turns", ref=match.ref, around=0, confined=True)).turns
    assert match.undone == turn.undone and match.undone[0].text == f"Changed back: {FILE}."


@pytest.mark.parametrize(
    ("patch", "told"),
    [
        (f"*** Delete File: {FILE}", [f"Removed: {FILE}."]),
        (f"*** Update File: {FILE}\n*** Move to: src/vat.py\n@@\n-a\n+b", []),
        (f"*** Update File: {FILE}\n@@\n-round(x)\n+floor(x)", [f"Changed back: {FILE}."]),
    ],
)
def test_a_patch_of_codex_counts(rig, patch, told):
    def applied(text):
        return p.tool("apply_patch", {"command": f"*** Begin Patch\n{text}\n*** End Patch"}, "Success. Updated")

    first = [p.prompt("Add a gecko."), applied(f"*** Update File: {FILE}\n@@\n-floor(x)\n+round(x)")]
    played = [p.session_start(), *first, p.prompt("Think again."), applied(patch)]
    rig.play(*played, **{"from": "codex"})
    assert undone(rig) == told
