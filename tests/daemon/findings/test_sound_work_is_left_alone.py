import pytest

from support import payloads as p
from support.watching import kinds, readings, rounds


def fix(n, path="app.py"):
    return p.edit(path, f"old_{n}", f"new_{n}")


def undo(n):
    return p.edit("app.py", f"new_{n}", f"old_{n}")


def screenshot(n):
    return p.tool("Read", {"file_path": "/tmp/s.png"}, {"type": "image", "file": {"base64": f"iVBOR{n}"}})


def delivered_thrice(n):
    call = p.failed_bash("make", "Error: no rule")
    return [call, call, p.batch(call)]


WAITS = {
    "a sleep in the command": lambda n: [p.bash("sleep 60; gh run view 7", "build in_progress")],
    "a sleep before it": lambda n: [p.bash("sleep 30"), p.bash("./ci-status", "3 of 9 steps")],
    "a check that exits non-zero": lambda n: [p.failed_bash("gh pr checks 7", "build\tpending", code=8)],
    "a script that names a state": lambda n: [p.bash("./ci-status", "Job 7 is running")],
    "a background task": lambda n: [p.task_output()],
    "a state in capitals": lambda n: [p.bash("aws cloudformation describe-stacks", "CREATE_IN_PROGRESS")],
    "a quiet log": lambda n: [p.bash("tail -2 build.log", "linking")],
    "a server that is starting": lambda n: [p.failed_bash("sleep 5; curl localhost", "curl: (7) refused", code=7)],
    "an MCP tool": lambda n: [p.tool("mcp__ci__job", {"id": 7}, [{"type": "text", "text": '{"status": "queued"}'}])],
}

SOUND = {
    "one call with differing results": rounds(50, lambda n: [p.bash("./next-item", f"item {n}")]),
    "one call whose result is a time": rounds(50, lambda n: [p.bash("./bench", f"took 1.{n}s")]),
    "a rename across files": rounds(30, lambda n: [p.read(f"m{n}.py", "old()"), p.edit(f"m{n}.py", "old", "new")]),
    "failures falling": rounds(8, lambda n: [fix(n), p.pytest_run([f"test_{k}" for k in range(7 - n)], 5 + n)]),
    "failures falling behind one line": rounds(
        20, lambda n: [fix(n), p.bash("tsc | tail -2", f"a.ts(1,1): error TS1: bad\nFound {20 - n} errors.")]
    ),
    "red, green, refactor": rounds(
        12,
        lambda n: [fix(n, "test.py"), p.pytest_run(["test_new"]), fix(n), p.pytest_run(), fix(-n - 1), p.pytest_run()],
    ),
    "red with the green left to a subagent": rounds(
        12, lambda n: [fix(n, "test.py"), p.pytest_run(["test_new"], n), p.tool("Agent", {"prompt": f"{n}"}, "done")]
    ),
    "a build after each edit": rounds(15, lambda n: [fix(n), p.bash("npm run build", "> app@1 build\n> tsc")]),
    "the agent's own green script": [
        p.write("check.py", "main()"),
        *rounds(8, lambda n: [fix(n), p.bash("python check.py", "all OK")]),
    ],
    "a status after each edit": rounds(12, lambda n: [fix(n), p.bash("git status --short", " M app.py")]),
    "paging in a browser": rounds(
        12, lambda n: [p.tool("mcp__web__click", {"on": "Next"}, "clicked"), p.tool("mcp__web__text", {}, f"page {n}")]
    ),
    "searches that find nothing": rounds(12, lambda n: [p.grep(f"name_{n}"), p.failed_bash(f"grep name_{n} a.py")]),
    "files that are not there": rounds(
        6, lambda n: [p.failed_tool("Read", {"file_path": f"{p.PROJECT}/{n}.md"}, "File does not exist.")]
    ),
    "breaking the code to test the tests": rounds(
        6, lambda n: [fix(n), p.pytest_run([f"test_{n}"]), p.edit("app.py", f"new_{n}", f"old_{n}"), p.pytest_run()]
    ),
    "a rejected edit now and then": rounds(8, lambda n: [p.rejected_edit("app.py", f"x{n}"), fix(n)]),
    "one call delivered by several events": rounds(3, delivered_thrice),
    "four subagents with one file": rounds(4, lambda n: [p.read("a.py", agent_id=f"agent{n}")]),
    "failures falling at every second try": rounds(
        14, lambda n: [fix(n), p.pytest_run([f"test_{k}" for k in range(7 - n // 2)], 5 + n // 2)]
    ),
    "failures falling under CTest": rounds(
        14, lambda n: [fix(n), p.failed_bash("ctest", f"50% tests passed, {7 - n // 2} tests failed out of 9")]
    ),
    "a script's own score rising": rounds(14, lambda n: [fix(n), p.failed_bash("./check", f"{n // 2}/9 passed")]),
    "new failures beneath make": rounds(
        8, lambda n: [fix(n), p.failed_bash("make", f"case {n} differs\nmake: *** [Makefile:3: check] Error 1")]
    ),
    "one lint rule in file after file": rounds(
        12, lambda n: [p.failed_bash("eslint .", f"m{n}.js\n  3:1  error  Unexpected var"), fix(n, f"m{n}.js")]
    ),
    "a bisect": rounds(8, lambda n: [p.pytest_run(["test_a"]), p.bash("git bisect bad", f"{9 - n} steps left")]),
    "trying older releases": rounds(8, lambda n: [p.bash(f"git checkout -q v1.{n}"), p.pytest_run(["test_a"])]),
    "a push after each commit": rounds(10, lambda n: [p.bash(f"git commit -qam c{n}"), p.bash("git push", "sent")]),
    "a build after each upgrade": rounds(10, lambda n: [p.bash(f"npm install lib{n}"), p.bash("npm run build", "x")]),
    "one command in folder after folder": rounds(8, lambda n: [p.bash("make", "x", cwd=f"{p.PROJECT}/part{n}")]),
    "a look at the file after each edit": rounds(15, lambda n: [fix(n), p.read("app.py")]),
    "a reference read before each edit": rounds(15, lambda n: [p.read("types.py"), fix(n)]),
    "probes put in and taken out": rounds(6, lambda n: [fix(n), p.bash("./app", f"value {n}"), undo(n)]),
    "screenshots saved to one file": rounds(10, lambda n: [p.bash("screencap > /tmp/s.png"), screenshot(n)]),
    "tabbing through a form": rounds(8, lambda n: [p.tool("mcp__web__press_key", {"key": "Tab"}, "pressed")]),
    "sites that refuse": rounds(8, lambda n: [p.failed_tool("WebFetch", {"url": f"https://s{n}.test/a"}, "403")]),
    "a search behind a pipe that finds nothing": rounds(8, lambda n: [fix(n), p.failed_bash("make | grep warning")]),
    "a port that is free": rounds(8, lambda n: [fix(n), p.failed_bash("lsof -i :3000")]),
    "different commands that fail in silence": rounds(6, lambda n: [p.failed_bash(f"./is-formatted part{n}")]),
    "reruns on request": [p.prompt("Run the flaky test 10 times"), *rounds(10, lambda n: [p.pytest_run()])],
    "interrupts": rounds(5, lambda n: [p.interrupted_bash("make")]),
    "refusals": rounds(5, lambda n: [p.denied_bash("git push")]),
    "the user asking again": rounds(6, lambda n: [p.prompt("again"), p.pytest_run(["test_a"])]),
}


@pytest.mark.parametrize("name", WAITS)
def test_checks_on_a_slow_job_show_as_waiting(name):
    seen = readings(rounds(8, WAITS[name]))
    assert all(kinds(reading) == ["waiting"] for reading in seen[1:])
    assert max(reading.strain for reading in seen) <= 0.2


def test_trying_each_page_in_two_modes_has_no_finding():
    def both(n):
        return [fix(0), p.bash(f"./render {n}", f"dark {n}"), undo(0), p.bash(f"./render {n}", f"light {n}")]

    assert not any(reading.findings for reading in readings(rounds(6, both)))


def test_spacing_alone_makes_a_wait():
    checks = rounds(8, lambda n: [p.bash("./ci-status", "3 of 9 steps")])
    assert kinds(readings(checks, gap=45)[-1]) == ["waiting"]
    assert kinds(readings(checks, gap=2)[-1]) == ["repeat"]


@pytest.mark.parametrize("name", SOUND)
def test_sound_work_has_no_finding(name):
    seen = readings(SOUND[name])
    assert [reading.findings for reading in seen if reading.findings] == []
    assert max(reading.strain for reading in seen) < 0.5
