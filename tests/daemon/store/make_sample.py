"""Makes the sample store of the current format, which every later release must open.

    tests/run --exec env PYTHONPATH=tests python tests/daemon/store/make_sample.py

Once a format has been released its sample is never made again.
"""

import shutil
import tempfile
from pathlib import Path

from context_graph.daemon.store import STORE_VERSION, counted, folder, schema, thinning
from context_graph.daemon.store.calendar import Calendar
from support import payloads as p
from support.rig import Rig
from support.scenes import opening, stuck, unstuck
from support.work import SPRITES


def fill(rig):
    rig.clock.now = 1_750_000_000.0
    rig.play(*opening(), p.prompt("Never touch the migrations."), *stuck(5), *unstuck(), project=p.PROJECT)
    rig.play(p.session_end(), project=p.PROJECT)
    rig.ask("pin", rule="Amounts are whole cents.", folder=p.PROJECT)
    # This one is left open, with its log running past its state.
    rig.play(*opening(SPRITES, session_id="unfinished"), project=p.PROJECT)
    store = rig.core.store
    store.write(schema.NOTICES, [schema.Notice(rig.clock.now, "An example of a notice.", told=True)])
    counted.bar(store, "forgotten")
    counted.count(store, p.PROJECT, p.SESSION, "a record", first=True)
    thinning.thin_log(store, store.summary(p.SESSION), keep=10)
    store.write(schema.CALENDAR, Calendar(rig.clock.now, rig.clock.now))
    store.commit()


def main():
    target = Path(__file__).with_name(f"version-{STORE_VERSION}")
    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(scratch)
        try:
            fill(rig)
            items = list(rig.core.store.database.scan())
        finally:
            rig.close()
        assert not any(scratch.encode() in key + value for key, value in items)
    shutil.rmtree(target, ignore_errors=True)
    folder.build(target, items)
    folder.Database(target).close()  # Opening moves the log into a compressed table.
    for file in target.glob("LO*"):
        file.unlink()
    print(f"{target.name}: {len(items)} records, {folder.size_of(target):,} bytes")


if __name__ == "__main__":
    main()
