"""One change to one of the client's files: previewed, backed up, applied and taken back."""

import contextlib
import difflib
import hashlib
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from context_graph.daemon.install import jsonfile, record
from context_graph.daemon.install.installer import Document, Part
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.shm.home import Home

LOCK_WAIT_SECONDS = 3.0


@dataclass(frozen=True)
class Edit:
    home: Home
    path: Path
    summary: str
    part: Part
    change: Callable[[Document], Document]
    # Given only when taking ours out: true if that leaves what the original held, so that its bytes can go back.
    is_original: Callable[[Document, Document], bool] | None = None

    @property
    def backup(self) -> Path:
        """The file as it was before we came. It lives in the private home, since settings can hold keys."""
        name = hashlib.sha256(os.fsencode(os.path.realpath(self.path))).hexdigest()[:12]
        return record.folder(self.home) / f"{name}-{self.path.name.lstrip('.')}.backup"

    @property
    def _was_absent(self) -> Path:
        return self.backup.with_suffix(".absent")

    def pending(self) -> bool:
        """Whether there is anything to do. Raises if it could not be done."""
        before = jsonfile.read(self.path)
        if self._outcome(before) == before:
            return False
        jsonfile.check_writable(self.path)
        return True

    def diff(self) -> list[str]:
        """Changed lines only, since their neighbours may hold keys."""
        before = jsonfile.read(self.path)
        old, new = (
            self.part.format.render(self.part.format.parse(data, self.path)).decode().splitlines() if data else []
            for data in (before, self._outcome(before))
        )
        return [line for line in list(difflib.unified_diff(old, new, n=0))[2:] if not line.startswith("@@")]

    def apply(self) -> None:
        # Read afresh: a running client may have saved the file while the user read the preview.
        with _client_lock(self.path):
            before = jsonfile.read(self.path)
            after = self._outcome(before)
            if after != before:
                if not self.is_original and not self._holds_ours(before):
                    self._keep(before)
                if after is None:
                    self.path.resolve().unlink()
                else:
                    jsonfile.write(self.path, after)
        if self.is_original and not self._holds_ours(after):
            self._forget()

    def _outcome(self, before: bytes | None) -> bytes | None:
        document = self.part.format.parse(before, self.path)
        try:
            changed = self.change(document)
        except InstallError as error:
            raise InstallError(f"{self.path}: {error}") from error
        if changed == document:
            return before
        if self.is_original and (self.backup.exists() or self._was_absent.exists()):
            original = jsonfile.read(self.backup)
            with contextlib.suppress(InstallError):  # A damaged backup only costs the original layout.
                if self.is_original(self.part.format.parse(original, self.backup), changed):
                    return original
        return self.part.format.render(changed, like=before)

    def _holds_ours(self, data: bytes | None) -> bool:
        return self.part.holds_ours(self.part.format.parse(data, self.path))

    def _keep(self, original: bytes | None) -> None:
        record.make_folder(self.home)
        self._forget()
        jsonfile.write(self._was_absent if original is None else self.backup, original or b"")

    def _forget(self) -> None:
        self.backup.unlink(missing_ok=True)
        self._was_absent.unlink(missing_ok=True)


@contextlib.contextmanager
def _client_lock(path: Path) -> Iterator[None]:
    """The client holds the folder `FILE.lock` while it saves. One that outlasts the wait was left by a crash."""
    lock, held = Path(f"{path}.lock"), False
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while not held and time.monotonic() < deadline:
        try:
            lock.mkdir()
            held = True
        except FileExistsError:
            time.sleep(0.05)
        except OSError:
            break
    try:
        yield
    finally:
        if held:
            lock.rmdir()
