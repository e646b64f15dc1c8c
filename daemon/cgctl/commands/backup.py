"""`cgctl backup` and `cgctl repair`. Both go through the daemon if it runs, and open the store if it does not."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import cast

import click

from context_graph.daemon.cgctl.views.output import count, emit_json, json_option, plain
from context_graph.daemon.control import replies, requests
from context_graph.daemon.control.client import DaemonDown, Refused, send
from context_graph.shm.home import Home, UnsafeError, ensure_private


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), required=False)
@json_option
def backup(folder: Path | None, as_json: bool) -> None:
    """Copy the store, as it is at one moment, to a new folder.

    To go back to it, stop the daemon and put that folder in place of `store` in the state folder.

    \b
    Example:
      cgctl backup ~/backups/context-graph
    """
    target = (folder or Path(time.strftime("context-graph-%Y%m%d-%H%M%S"))).absolute()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise click.ClickException(plain(f"{target} exists and is not an empty folder. Name a new one."))
    os.umask(0o077)
    try:
        target.mkdir(parents=True, exist_ok=True)
        target.rmdir()
        try:
            records = _back_up(target)
        except BaseException:
            shutil.rmtree(target, ignore_errors=True)  # Half a copy must not pass for a backup.
            raise
    except OSError as error:
        raise click.ClickException(plain(f"{target}: {error.strerror or error}")) from error
    if as_json:
        emit_json({"path": str(target), "records": records})
    else:
        click.echo(plain(f"Copied {count(records, 'record')} to {target}."))


@click.command()
@json_option
def repair(as_json: bool) -> None:
    """Check every record, recover what can be, and set the rest aside.

    It also reports earlier damage, which then no longer shows in `cgctl status`.

    \b
    Example:
      cgctl repair
    """
    try:
        report = _ask_patiently(requests.Repair())
    except DaemonDown:
        from context_graph.daemon.store import Store
        from context_graph.daemon.store.mending import mend

        with _locked() as home, closing(Store(home.store, home.aside)) as store:
            report = cast(replies.Repaired, mend(store))
    if as_json:
        emit_json(report)
        return
    for notice in report["notices"]:
        click.echo(plain(notice))
    if report["corrupt"]:
        kinds = ", ".join(sorted(set(report["corrupt"])))
        click.echo(
            plain(f"Moved {count(len(report['corrupt']), 'corrupt record')} ({kinds}) to {report['set_aside']}.")
        )
    click.echo(f"The store is sound, and holds {count(report['records'], 'record')}.")


def _ask_patiently(request: requests.Request[requests.Reply]) -> requests.Reply:
    """It may take minutes, so first see that the daemon answers at all."""
    send(requests.Status())
    return send(request, None)


def _back_up(target: Path) -> int:
    try:
        report = _ask_patiently(requests.Backup())
    except Refused as refusal:
        # A restart would migrate the store before there is a copy of it.
        raise click.ClickException(refusal.message.replace("cgctl restart", "cgctl stop")) from None
    except DaemonDown:
        from context_graph.daemon.store import Store, folder

        with _locked() as home:
            if (records := folder.copy_if_older(Path(home.store), target)) is not None:
                return records
            with closing(Store(home.store, home.aside)) as store:
                return folder.build(target, store.database.scan())
    parcel = Path(report["path"])
    try:
        shutil.move(parcel, target)
    finally:
        shutil.rmtree(parcel.parent, ignore_errors=True)
    return report["records"]


@contextmanager
def _locked() -> Iterator[Home]:
    from context_graph.daemon.identity import CoreError
    from context_graph.daemon.service.process import AlreadyRunningError, exclusive

    home = Home()
    if not os.path.isdir(home.store):
        raise click.ClickException(plain(f"There is no store in {home.state}."))
    os.umask(0o077)
    try:
        ensure_private(home.state)
        with exclusive(home):
            yield home
    except (AlreadyRunningError, UnsafeError, CoreError, OSError) as error:
        raise click.ClickException(plain(f"The store cannot be used: {error}.")) from error
