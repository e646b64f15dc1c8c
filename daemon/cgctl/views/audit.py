"""An audit in the terminal."""

import time

import click

from context_graph.daemon.cgctl.views.output import count, paint, plain
from context_graph.daemon.control.audit import Audit, Finding


def show_audit(audit: Audit, most: int = 10, is_stored: bool = True) -> None:
    findings, rules = audit["findings"], audit["rules"]
    read = f"{count(audit['sessions'], 'session')} and {count(audit['calls'], 'call')}"
    if not audit["sessions"]:
        click.echo("There is no session of this repository to audit.")
    else:
        click.echo(
            f"What keeps costing, from {read}:" if findings else f"Nothing to mend: nothing keeps costing in {read}."
        )
    for number, finding in enumerate(findings[:most], 1):
        click.echo(f"\n{paint(f'{number}. ' + plain(finding['text']), bold=True)}")
        click.echo(f"   {cost_of(finding)}; last on {day_of(finding)}. Id {finding['id']}.")
        for line in finding["lines"] if finding["kind"] != "rule" else ():
            click.echo(plain(f"   {line['source']}: {line['text']}"))
        click.echo(f"   {paint('Fix:', 'green')} {plain(finding['fix'])}")
        click.echo(plain(f"   See: cgctl recall --around {finding['evidence'][0]}"))
    if len(findings) > most:
        click.echo(f"\nAnd {len(findings) - most} more, which `cgctl audit --json` lists.")
    if audit["mended"]:
        click.echo("\nMended:")
    for finding in audit["mended"][:most]:
        click.echo(f"- {plain(finding['text'])} {change_in(finding)}")
    notes = []
    if rules["remembered"]:
        unchecked = f"{rules['remembered']:,} of {count(rules['all'], 'rule')}"
        notes.append(f"Only remembered, with no check: {unchecked}. {rules['fix']}")
    if findings and is_stored:
        notes.append("`cgctl audit --dismiss ID` hides a finding.")
    elif findings:
        notes.append("Nothing was stored. The references open once the product is installed and `cgctl learn` has run.")
    if audit["dismissed"]:
        notes.append(f"Dismissed: {', '.join(audit['dismissed'])}. `cgctl audit --restore ID` shows one again.")
    if notes:
        click.echo("\n" + "\n".join(notes))


def cost_of(finding: Finding) -> str:
    costs = [
        count(finding["sessions"], "session"),
        count(finding["calls"], "time" if finding["kind"] == "instruction" else "call"),
    ]
    costs += [f"{finding['minutes']:,} minutes"] if finding["minutes"] else []
    costs += [f"{finding['characters']:,} characters"] if finding["characters"] else []
    return ", ".join(costs)


def change_in(finding: Finding) -> str:
    before = f"{finding['sessions']:,} of {count(finding['sessions_before'], 'session')}"
    return f"Until {day_of(finding)}, {before}; since, none of {finding['sessions_since']:,}."


def day_of(finding: Finding) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(finding["last_seen"]))
