"""`cgctl audit`: what keeps costing this repository's sessions, with the fix."""

import os
import sys
from typing import BinaryIO

import click

from context_graph.daemon.cgctl.repository_audit import of_this_repository
from context_graph.daemon.cgctl.views.audit import show_audit
from context_graph.daemon.cgctl.views.output import emit_json, json_option
from context_graph.daemon.control.audit import Audit


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--rules", type=click.File("rb"), help="With files: read this as the project's root instruction file.")
@click.option("--dismiss", metavar="ID", default="", help="Hide a finding from now on.")
@click.option("--restore", metavar="ID", default="", help="Show a dismissed finding again.")
@json_option
def audit(files: tuple[str, ...], rules: BinaryIO | None, dismiss: str, restore: str, as_json: bool) -> None:
    """Show what keeps costing this repository's sessions, and the fix. It changes nothing.

    Without the daemon it reads the clients' own transcripts. Given files, it reads those.

    \b
    Examples:
      cgctl audit
      cgctl audit --dismiss 3f9c01aa
      cgctl audit --json --rules CLAUDE.md monday.jsonl tuesday.jsonl.gz
    """
    if (files and (dismiss or restore)) or (rules and not files):
        raise click.UsageError("--rules goes with files, and --dismiss and --restore go without.")
    refused, is_stored = 0, False
    if files:
        found, refused = _of_files(files, rules)
    else:
        if dismiss and dismiss not in _ids_in(of_this_repository()[0]):
            raise click.ClickException(f"This repository's audit has no finding {dismiss[:20]!r}.")
        found, is_stored = of_this_repository(dismiss, restore)
    if as_json:
        emit_json(found)
    else:
        show_audit(found, is_stored=is_stored)
    sys.exit(bool(refused))


def _ids_in(found: Audit) -> list[str]:
    return [each["id"] for each in (*found["findings"], *found["mended"])] + found["dismissed"]


def _of_files(files: tuple[str, ...], rules: BinaryIO | None) -> tuple[Audit, int]:
    from context_graph.daemon.cgctl.auditing import audit_of
    from context_graph.daemon.cgctl.recordings import rules_in

    written, text = rules_in(rules) if rules else ([], "")
    paths = list({os.path.realpath(file): file for file in files}.values())
    return audit_of(paths, {os.path.basename(rules.name): text} if rules and text else {}, written)
