"""`cgctl rules`: the rules that hold in this project, and the user's say over them."""

import shutil
import sys
import textwrap
from typing import Any

import click

from context_graph.daemon.cgctl.commands import entries
from context_graph.daemon.cgctl.views.client_names import client_option
from context_graph.daemon.cgctl.views.output import count, emit_json, json_option, paint, plain, session_option, table
from context_graph.daemon.control import replies, requests
from context_graph.daemon.control.client import here, send

AS_TYPED = {"ignore_unknown_options": True}  # A rule or a command may come unquoted, with flags of its own.
_OTHER_COLUMNS = 36
CHANGES = {
    "add": ("Added", "Add a rule for this repository, in words.", '"Never edit vendor/"'),
    "drop": ("Dropped", "Stop checking and remembering a rule. A file that holds it is not changed.", "AGENTS.md:3"),
    "restore": ("Restored", "Check a file's rule again, after `drop`.", "AGENTS.md:3"),
    "harden": ("Hardened", "Make a rule stop every call, whatever is repeated or asked for.", "force-push"),
    "soften": ("Softened", "Let a hard rule give way again.", "force-push"),
    "confirm": ("Confirmed", "Keep a rule that is listed as unconfirmed.", "a1b2c3d4"),
}


@click.group(invoke_without_command=True)
@click.option("--checked", is_flag=True, help="Leave out the rules that are only remembered.")
@client_option
@session_option
@json_option
@click.pass_context
def rules(context: click.Context, checked: bool, client: str | None, session_id: str | None, as_json: bool) -> None:
    """List your rules, add, drop, harden or try one, or have your agent write the checks.

    A checked rule stops a call that breaks it. Name a rule by its id, its source, or words that only it has.

    \b
    Examples:
      cgctl rules
      cgctl rules add "Never push to main"
      cgctl rules try "git push origin main"
    """
    context.obj = {"client": client, **here(session_id)}
    if context.invoked_subcommand:
        return
    report = send(requests.Rules(**context.obj))
    report["rules"] = [rule for rule in report["rules"] if rule["meaning"] or not checked]
    if as_json:
        emit_json(report)
        return
    if listed := sorted(report["rules"], key=lambda rule: bool(rule["meaning"])):  # Those that matter end up in view.
        rows, widest = [], max(len(rule["source"] + rule["scope"]) for rule in listed)
        room = max(30, shutil.get_terminal_size((160, 0)).columns - widest - _OTHER_COLUMNS)
        for rule in listed:
            rows.append((rule["id"], _state(rule), rule["source"], rule["scope"] or "-", rule["text"]))
            rows += [
                ("", "", "", "", line) for line in textwrap.wrap(" ".join(rule["meaning"]), room, initial_indent="→ ")
            ]
        table(("ID", "STATE", "SOURCE", "SCOPE", "RULE"), rows)
        checks = sum(rule["checked"] and not rule["dropped"] for rule in listed)
        more = "Some may have gone unnoticed. `cgctl rules guide` has your agent read your files and write the checks."
        click.echo(f"\n{count(len(listed), 'rule')}, {checks:,} checked. {more}")
    else:
        click.echo(plain(f'No rule in {report["project"]}. Write one in CLAUDE.md, or run `cgctl rules add "…"`.'))
    off = [] if report["armed"] else ["The guard is off or muted here, so nothing is stopped."]
    if any(rule["unconfirmed"] for rule in listed):
        off.append(
            "An unconfirmed rule was only repeated, and holds nowhere. Run `cgctl rules confirm ID` or `drop ID`."
        )
    for problem in (*report["problems"], *off):
        click.echo(paint(f"! {plain(problem)}", "yellow"))


@rules.command("try", context_settings=AS_TYPED)
@click.argument("command", nargs=-1)
@click.option("--edit", default="", metavar="PATH", help="An edit of this file, in place of a command.")
@click.option("--text", default="", help="What that edit adds.")
@click.option("--read", default="", metavar="PATH", help="A read of this file.")
@json_option
@click.pass_obj
def try_(asker: dict[str, Any], command: tuple[str, ...], edit: str, text: str, read: str, as_json: bool) -> None:
    """Say whether a call would be stopped, without running it. Exits 1 if it would.

    \b
    Examples:
      cgctl rules try "git push --force"
      cgctl rules try --edit src/app.ts --text "console.log(x)"
    """
    if sum(map(bool, (command, edit, read))) != 1:
        raise click.UsageError("Give one of a command in quotes, --edit and --read.")
    trial = send(requests.TryCall(command=" ".join(command), edit=edit, text=text, read=read, **asker))
    if as_json:
        emit_json(trial)
    elif trial["stopped"]:
        click.echo(f"It would be stopped, and the agent told:\n{plain(trial['reason'], lines=True)}")
    elif trial["after_an_edit"]:
        click.echo("It would run now. Straight after an edit by the agent, it would be stopped by:")
        click.echo("\n".join(plain(f"- {text}") for text in trial["after_an_edit"]))
    else:
        click.echo(
            "It would run" + (", unchecked: its text does not show all that it does." if trial["unknown"] else ".")
        )
    _warn([] if as_json else trial["lapses"])
    sys.exit(trial["stopped"])


def _warn(lapses: list[str]) -> None:
    for lapse in lapses:
        click.echo(paint(f"! {plain(lapse)}", "yellow"))


def _state(rule: replies.Rule) -> str:
    if rule["dropped"] or rule["unconfirmed"]:
        return "dropped" if rule["dropped"] else "unconfirmed"
    return rule["state"].replace("checked", "hard") if rule["hard"] else rule["state"]


def _add_change(action: Any, done: str, summary: str, example: str) -> None:
    @rules.command(
        action, help=f"{summary}\n\n\b\nExample:\n  cgctl rules {action} {example}", context_settings=AS_TYPED
    )
    @click.argument("rule", nargs=-1, required=True)
    @json_option
    @click.pass_obj
    def change(asker: dict[str, Any], rule: tuple[str, ...], as_json: bool) -> None:
        report = send(requests.Rules(action=action, rule=" ".join(rule), **asker))
        if as_json:
            emit_json(report)
        elif changed := report["changed"]:
            state = "" if action == "drop" else f", {_state(changed)}"
            click.echo(plain(f"{done} {changed['id']} ({changed['source']}{state}): {changed['text']}"))
            for line in changed["meaning"] if action == "add" else ():
                click.echo(plain(line))
            _warn(report["lapses"])


rules.add_command(entries.guide)
rules.add_command(entries.test)
rules.add_command(entries.starter)
for _action, _words in CHANGES.items():
    _add_change(_action, *_words)
