"""The live guard finds the project behind a link, and in each of its worktrees."""

import pytest

from context_graph.daemon.events.event import Call
from context_graph.daemon.ingest.workspace import bring_home
from support import payloads as p
from support.guard import begin, put, write_files

RULES = {"CLAUDE.md": "- Never commit directly to main.\n- Never edit `/gen/`.\n- Never run `git rebase`.\n"}


def add_worktree(rig, folder, branch):
    git = rig.project / ".git/worktrees" / folder.name
    write_files(git, {"HEAD": f"ref: refs/heads/{branch}\n", "commondir": "../..\n"})
    write_files(folder, {".git": f"gitdir: {git}\n"})


def stops(rig, command):
    return bool(put(rig, p.bash(command)).reason)


@pytest.mark.parametrize("where", ["../beside", ".trees/a", ".claude/worktrees/a"])
def test_a_hard_rule_holds_in_another_worktree_which_has_its_own_branch(rig, where):
    begin(rig, RULES)
    rig.ask("rules", action="harden", rule="gen", session_id=p.SESSION)
    add_worktree(rig, tree := (rig.project / where).resolve(), "topic")
    assert all(put(rig, p.write(f"{tree}/gen/a.c", "x")).reason for _ in range(2))
    assert stops(rig, f"cd {tree} && git rebase up")
    assert not stops(rig, f"git -C {tree} commit -m x")
    assert not stops(rig, f"rm -rf {tree}")
    add_worktree(rig, tree, "main")
    assert stops(rig, f"git -C {tree} commit -m y")


def test_an_edit_in_another_worktree_is_named_as_the_projects(rig):
    begin(rig, RULES)
    add_worktree(rig, tree := rig.root / "beside", "topic")
    bring_home(call := Call("Write", writes=[f"{tree}/src/a.c", f"{rig.root}/b.c"]), str(rig.project))
    assert call.writes == ["src/a.c", f"{rig.root}/b.c"]


def test_another_repository_is_not_the_project(rig):
    begin(rig, RULES)
    write_files(other := rig.root / "other", {".git/HEAD": "ref: refs/heads/main\n"})
    assert not stops(rig, f"cd {other} && touch gen/a.c && git commit -m x")


def test_a_rule_holds_through_a_link(rig):
    begin(rig, {**RULES, "gen/a.c": ""})
    (door := rig.root / "door").symlink_to(rig.project)
    (rig.project / "short.c").symlink_to("gen/a.c")
    for command in ("git rebase up", "git commit -m x", "touch gen/b.c"):
        assert put(rig, {**p.bash(command), "cwd": str(door)}).reason
    assert stops(rig, "echo x >> short.c")
    assert not stops(rig, "rm short.c")


@pytest.mark.parametrize(
    ("command", "unknown"),
    [("git $VERB up", True), ("cd $DIR && git rebase", True), ("bash ship.sh", True), ('git tag -m "$A" v1', False)],
)
def test_a_trial_says_when_it_cannot_tell(rig, command, unknown):
    begin(rig, RULES)
    assert rig.ask("try", command=command, session_id=p.SESSION)["unknown"] == unknown
