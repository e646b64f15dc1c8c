"""The root of `cgctl`. A command's module is imported only when that command runs, so that `status` stays quick."""

import importlib

import click

from context_graph.shm import VERSION

# Heading, then module, then the commands in it. `name` is the function `name` or, failing that, `name_`.
SECTIONS = {
    "Every day": {
        "status": "status",
        "why": "why",
        "rules": "rules",
        "audit": "audit",
        "recall": "recall",
        "report": "report",
    },
    "When it is wrong": {"steering": "wrong mute off on"},
    "Set up": {"demo": "demo", "setup": "install uninstall", "doctor": "doctor", "config": "config"},
    "Look": {"top": "top", "events": "events", "replay": "replay"},
    "Memory": {
        "memory": "brief dream pin unpin goal sessions",
        "data": "learn forget export import",
        "redact": "redact",
    },
    "Feedback loops": {"loops": "loops slo", "metrics": "metrics", "experiment": "experiment"},
    "Daemon": {"daemon": "daemon", "lifecycle": "start stop restart logs", "backup": "backup repair"},
    "Plumbing": {"mcp": "mcp", "setup": "completion"},
}
MODULES = {name: module for modules in SECTIONS.values() for module, names in modules.items() for name in names.split()}
_FIRST_SECTIONS = 3  # The others are listed by --help-all.
_ALL = "all commands"


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"{__package__}.commands.{MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name, None) or getattr(module, f"{cmd_name}_")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = [(heading, " ".join(modules.values()).split()) for heading, modules in SECTIONS.items()]
        shown = len(sections) if ctx.meta.get(_ALL) else _FIRST_SECTIONS
        for heading, names in sections[:shown]:
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{name:10}", cmd.get_short_help_str(90)) for name, cmd in commands.items() if cmd]
                )
        if rest := [name for _, names in sections[shown:] for name in names]:
            with formatter.section("More, described by --help-all"):
                formatter.write_text(", ".join(rest))


def _help_all(ctx: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        ctx.meta[_ALL] = True
        click.echo(ctx.get_help())
        ctx.exit()


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(VERSION, prog_name="cgctl")
@click.option(
    "--help-all", is_flag=True, is_eager=True, expose_value=False, callback=_help_all, help="List every command."
)
def cgctl() -> None:
    """Context Graph keeps a coding agent to your rules and on your task.

    \b
    Example:
      cgctl why --help
    """


def main() -> None:
    cgctl(prog_name="cgctl")
