"""The root of `cgctl`. A command's module is imported only when that command runs, so that `status` stays quick."""

import importlib

import click

from context_graph.shm import VERSION

# Heading, then module, then the commands in it. `name` is the function `name` or, failing that, `name_`.
SECTIONS = {
    "Look": {"status": "status", "why": "why", "top": "top", "events": "events", "report": "report"},
    "Steer": {"_rules": "rules", "steering": "mute wrong off on"},
    "Memory": {
        "memory": "brief dream pin unpin goal sessions recall",
        "data": "learn forget export import",
        "_redact": "redact",
    },
    "Feedback loops": {"loops": "loops slo", "metrics": "metrics", "experiment": "experiment"},
    "Try": {"demo": "demo", "replay": "replay"},
    "Set up": {"setup": "install uninstall completion", "doctor": "doctor", "config": "config", "mcp": "mcp"},
    "Daemon": {"daemon": "daemon", "lifecycle": "start stop restart logs", "upkeep": "backup repair"},
}
MODULES = {name: module for modules in SECTIONS.values() for module, names in modules.items() for name in names.split()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"{__package__}.{MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name, None) or getattr(module, f"{cmd_name}_")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, modules in SECTIONS.items():
            commands = {name: self.get_command(ctx, name) for name in " ".join(modules.values()).split()}
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{name:10}", cmd.get_short_help_str(90)) for name, cmd in commands.items() if cmd]
                )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(VERSION, prog_name="cgctl")
def cgctl() -> None:
    """Context Graph keeps Claude Code on its purpose.

    \b
    Examples:
      cgctl demo        see a loop caught, without Claude Code
      cgctl install     add the hooks and start the daemon
      cgctl status      how every session is doing
      cgctl why         the evidence behind this project's latest numbers
    """


def main() -> None:
    cgctl(prog_name="cgctl")
