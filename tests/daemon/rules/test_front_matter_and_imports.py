"""`paths:` and imports, as Claude Code 2.1.358 was seen to read them."""

import pytest

from context_graph.daemon.rules.globs import fits
from context_graph.daemon.rules.instructions import read_instructions


def globs_under(front):
    (rule,) = read_instructions(f"---\n{front}\n---\nNever force-push.\n".encode(), "a.md").rules
    return rule.globs


@pytest.mark.parametrize(
    "paths",
    [
        *("src/api/", "src/api", "api", "src/*", "/src/**", "api/**", "**/*.ts", "*.{ts,tsx}", "lib, src"),
        *("'{api,lib/x}'", '["lib", "src"] # Both', "# Why\n\n  # And how\n  - src", "\n- lib\n\n- src", ">\n  src"),
    ],
)
def test_these_paths_cover_a_file_and_not_all(paths):
    globs = globs_under(f"paths: {paths}")
    assert fits("src/api/a.ts", globs)
    assert not fits("web/a.py", globs)


@pytest.mark.parametrize("paths", ["/api", "api/*.ts", "./src/**", "src/api/a.ts/", "*.py", "src/*.ts", '"!lib"'])
def test_these_do_not(paths):
    globs = globs_under(f"paths: {paths}")
    assert globs
    assert not fits("src/api/a.ts", globs)


@pytest.mark.parametrize(
    "front",
    ["globs: src", "paths: []", "paths:", "paths: '**'", "paths:\n  - **/*.py", "- paths", "paths: " + "[" * 2000],
    ids=lambda front: front[:20],
)
def test_without_paths_that_can_be_read_a_rule_holds_everywhere(front):
    assert globs_under(front) == ()


def test_files_are_spared_only_where_no_folder_has_matched():
    assert globs_under('paths: ["*.ts", "!*.d.ts"]') == ("**/*.ts", "!**/*.d.ts")
    assert globs_under('paths: ["src/**", "!src/api/**"]') == ("**/src", "**/src/**")


@pytest.mark.parametrize(
    ("text", "imports"),
    [
        ("**@a.md** _@b.md_ [@c.md](https://example.com)", ["a.md", "b.md", "c.md"]),
        ("@a+b.md @node_modules/@acme/x.md @my\\ notes.md", ["a+b.md", "node_modules/@acme/x.md", "my notes.md"]),
        ("See @a.md, @b.md#part and @~/c_d_e.md.", ["a.md", "b.md", "~/c_d_e.md"]),
        ("@package.json @Makefile @logo.png @a.mdc", ["package.json", "Makefile"]),
        ("`@a.md` me@b.md (@c.md) <!-- @d.md -->\n\n```sh\nls # see @e.md\n```", []),
    ],
)
def test_the_forms_of_imports(text, imports):
    assert read_instructions(text.encode(), "CLAUDE.md").imports == imports
