"""`cgctl install`, `uninstall` and `completion`. The first two plan everything, show it, ask, and only then write."""

import compileall
import os
import subprocess
import sys
from pathlib import Path

import click
from click.shell_completion import get_completion_class

import context_graph.hooks
import context_graph.shm
from context_graph.daemon.cgctl import first_day
from context_graph.daemon.cgctl.client_offers import choose_clients, name_other_clients
from context_graph.daemon.cgctl.console import confirm, reporting, say, warn
from context_graph.daemon.cgctl.views.client_names import client_option
from context_graph.daemon.cgctl.views.output import plain
from context_graph.daemon.clients.installers import INSTALLERS
from context_graph.daemon.clients.known import DEFAULT
from context_graph.daemon.install import plan, purge, record, supervisor
from context_graph.daemon.install.detached import lock_holder
from context_graph.daemon.install.edits import Edit
from context_graph.daemon.install.launcher import Launcher
from context_graph.daemon.install.manager import Manager
from context_graph.daemon.install.problems import problems_of
from context_graph.daemon.install.record import Install
from context_graph.shm.home import Home

UNTOUCHED = "Nothing was changed."

settings_option = click.option(
    "--settings",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="This file of settings or hooks, in place of a scope's.",
)
scope_option = click.option(
    "--scope", type=click.Choice(["user", "project"]), help="Every project of this user, or only the current one."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show each line that would change, and change nothing.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


@click.command()
@client_option
@scope_option
@settings_option
@click.option("--no-service", is_flag=True, help="Leave the daemon and its service as they are.")
@click.option("--every-prompt/--on-change", default=None, help="Add the state to every prompt, or only as it changes.")
@click.option("--plain/--no-plain", default=None, help="Give the model briefs and nudges, and no block of numbers.")
@click.option("--old-client/--new-client", default=None, help="Leave out the events that an old Claude Code rejects.")
@click.option("--status-line/--no-status-line", default=None, help="Show the brief line after your own status line.")
@click.option("--mcp/--no-mcp", default=None, help="Register the MCP server.")
@click.option("--allow-tools/--no-allow-tools", default=None, help="Let its read-only tools run without a prompt.")
@click.option("--learn/--no-learn", default=None, help="Learn the existing transcripts. --yes alone does not.")
@click.option(
    "--starter-rules/--no-starter-rules",
    default=None,
    help="Add rules against commands that destroy work or data. --yes alone does not.",
)
@click.option("--offer-learning", is_flag=True, hidden=True)  # install.sh passes --yes, and still wants the offers.
@dry_run_option
@yes_option
def install(
    scope: str | None,
    file: Path | None,
    no_service: bool,
    dry_run: bool,
    yes: bool,
    learn: bool | None = None,
    starter_rules: bool | None = None,
    offer_learning: bool = False,
    client: str | None = None,
    **choices: bool | None,
) -> None:
    """Add the hooks, status line and MCP server to a coding agent, and start the daemon.

    In a terminal it offers every client that it finds.
    Run it again to upgrade or repair. It remembers your choices for each settings file.

    \b
    Examples:
      cgctl install                     for every project, after a preview
      cgctl install --scope project     for this project alone
      cgctl install --client codex      for Codex CLI
      cgctl install --dry-run           see each line that would change
      cgctl install --no-status-line -y
      cgctl install --yes --learn       and learn the existing transcripts
      cgctl install -y --starter-rules  and stop commands that destroy work or data
    """
    home, may_ask = Home(), offer_learning or not yes
    asks = may_ask and not dry_run and sys.stdin.isatty()
    is_plain = not (client or file or scope == "project")
    given = {name: value for name, value in choices.items() if value is not None}
    with reporting(UNTOUCHED):
        before = installs = record.load(home)
        planned: list[tuple[Install, list[Edit]]] = []
        for name in choose_clients(before, asks) if is_plain else [client]:
            target = _target(scope, file, name, installs)
            others, wanted = [one for one in installs if one is not target.earlier], target.describe(given)
            its_edits = plan.installing(home, target.installer, wanted, target.earlier, others)
            planned.append((wanted, [edit for edit in its_edits if edit.pending()]))
            installs = [*others, wanted]
        if not planned:
            raise click.ClickException(f"No client was chosen. {UNTOUCHED}")
        edits = [edit for _, its_edits in planned for edit in its_edits]
        manager = None if no_service else supervisor.best_manager(home)
        if manager and supervisor.is_current(home, manager):
            manager = None
        _preview(edits, "Write", dry_run)
        if manager:
            _preview_service(home, manager, dry_run)
    for wanted, _ in planned:
        if not edits and not manager:
            say(f"Already installed in {wanted.settings}, and up to date.")
        if starter_rules:
            with reporting(UNTOUCHED):
                first_day.preview_starter(wanted.project, wanted.options.client)
    if dry_run:
        name_other_clients(installs)
        return
    if edits or manager:
        confirm(yes)
    with reporting():
        record.save(home, installs)
        _compile_hooks()
        for edit in edits:
            edit.apply()
            if edit.backup.exists():
                say(f"Saved {edit.path}. The original is in {edit.backup}.")
    with reporting("The hooks are installed, and their events wait until it runs."):
        if manager:
            say(f"The daemon is running (pid {supervisor.install(home, manager)}, {manager.name}).")
            if not manager.files():
                say("Nothing here restarts it: after a reboot, run `cgctl start`.")
    _warm_cache(home)
    for wanted, its_edits in planned:
        warn(problems_of(home, wanted, INSTALLERS))
        if its_edits:
            say(f"Installed. {INSTALLERS[wanted.options.client].next_steps()}")
    if not (is_plain and asks):
        name_other_clients(installs)
    with reporting():
        for wanted, its_edits in planned:
            if its_edits or starter_rules:
                first_day.offer_starter(wanted.project, starter_rules, may_ask and not before, wanted.options.client)
        for wanted, its_edits in planned:
            if its_edits or learn:
                first_day.offer_learning(wanted.project, learn, may_ask, wanted.options.client)


@click.command()
@client_option
@scope_option
@settings_option
@click.option("--purge", "purging", is_flag=True, help="Also delete the stored sessions, the config and the logs.")
@dry_run_option
@yes_option
def uninstall(
    scope: str | None, file: Path | None, purging: bool, dry_run: bool, yes: bool, client: str | None = None
) -> None:
    """Take out all that `install` put in. The data stays unless you pass --purge.

    The daemon and its service go with the last settings file.

    \b
    Examples:
      cgctl uninstall                   from every settings file
      cgctl uninstall --scope project   from this project alone
      cgctl uninstall --client codex    from Codex alone
      cgctl uninstall --purge --yes     and delete the data too
    """
    home = Home()
    with reporting(UNTOUCHED):
        installs = record.load(home)
        target = _target(scope, file, client, installs) if scope or file else None
        leaving = [] if target else [one for one in installs if client in (None, one.options.client)]
        if not leaving and (found := (target or _target(None, None, client, installs)).installed(home)):
            leaving = [found]
        staying = [one for one in installs if one not in leaving]
        if purging and staying:
            raise click.UsageError(f"{staying[0].settings} still uses the data. Run `cgctl uninstall --purge`.")
        edits = [edit for one in leaving for edit in plan.uninstalling(home, one, staying, INSTALLERS)]
        pending = [edit for edit in edits if edit.pending()]
        last = not staying and bool(leaving or purging or not (target or client))
        manager = supervisor.installed_manager(home) if last else None
        if manager and not manager.files() and not manager.pid():
            manager = None
        doomed = purge.targets(home) if purging else []
        _preview(pending, "Remove", dry_run)
    if manager:
        say("\n".join(["Stop the daemon", *(f"Delete {unit}" for unit in manager.files())]))
    for path in doomed:
        say(f"Delete {path}")
    warn(supervisor.out_of_reach(home) if last else [])
    busy = bool(pending or manager or doomed)
    if not busy:
        where = target.path if target else client and INSTALLERS[client].title
        say(f"Nothing is installed in {where}." if where else "Nothing is installed.")
    if dry_run:
        return
    confirm(yes or not busy)
    with reporting():
        for edit in edits:
            edit.apply()
        record.save(home, staying)
        if manager:
            supervisor.uninstall(home, manager)
        if purging:
            purge.purge(home)
    if busy:
        kept = not purging and not staying
        say(
            "Uninstalled." + (f" The data stays in {home.state}: `cgctl uninstall --purge` deletes it." if kept else "")
        )
        if not staying:
            say(plain(f"The program itself stays in {sys.prefix}. Remove it as you installed it."))
        if kept and (waiting := len(list(Path(home.spool).glob("*")))):
            warn([f"{waiting:,} events that no daemon took wait in {home.spool}, not yet redacted."])


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]), required=False)
@click.pass_context
def completion(context: click.Context, shell: str | None) -> None:
    """Print the script that completes cgctl's commands in your shell.

    \b
    Examples:
      cgctl completion bash > ~/.local/share/bash-completion/completions/cgctl
      cgctl completion zsh > "${fpath[1]}/_cgctl"
      cgctl completion fish > ~/.config/fish/completions/cgctl.fish
    """
    completer = get_completion_class(shell or Path(os.environ.get("SHELL", "")).name)
    if completer is None:
        raise click.UsageError("Name the shell: bash, zsh or fish.")
    click.echo(completer(context.find_root().command, {}, "cgctl", "_CGCTL_COMPLETE").source())


def _target(scope: str | None, file: Path | None, client: str | None, installs: list[Install]) -> plan.Target:
    if scope and file:
        raise click.UsageError("Give --scope or --settings, not both.")
    installer = INSTALLERS[client or DEFAULT]
    path = file.expanduser() if file else installer.project_file() if scope == "project" else installer.user_file()
    if path is None:
        raise click.UsageError(
            f"{installer.title} has no private file of hooks in a project. `cgctl off` leaves a project out."
        )
    return plan.target(path, client, DEFAULT, installs, INSTALLERS)


def _preview(edits: list[Edit], verb: str, in_full: bool) -> None:
    for edit in edits:
        say(f"{verb} {edit.summary}\n  in {edit.path}")
        if in_full:
            say("\n".join(f"    {line}" for line in edit.diff()))


def _preview_service(home: Home, manager: Manager, in_full: bool) -> None:
    for path, data in supervisor.stale_files(manager).items():
        say(f"Write the {manager.name} service\n  in {path}")
        if in_full:
            say("\n".join(f"    +{line}" for line in os.fsdecode(data).splitlines()))
    say(f"{'Restart' if lock_holder(home) else 'Start'} the daemon ({manager.name})")


def _compile_hooks() -> None:
    """Some installers leave this to the first run, and a hook has no time for it."""
    for folder in (*context_graph.shm.__path__, *context_graph.hooks.__path__):
        compileall.compile_dir(folder, quiet=2)


def _warm_cache(home: Home) -> None:
    if supervisor.daemon_status():
        command = Launcher.current(home).hook("internal", "warm-cache")
        subprocess.run(["/bin/sh", "-c", command], stdin=subprocess.DEVNULL, capture_output=True, check=False)
