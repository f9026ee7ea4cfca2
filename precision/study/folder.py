"""A study's place in the data folder: its lock, its shards, and replacing its tables together."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from precision.errors import InputError
from precision.files import exchange
from precision.study.store import FINDINGS, WORK, is_foreign, read_record


@dataclass(frozen=True)
class Folder:
    data: Path
    name: str

    @property
    def tables(self) -> Path:
        return self.data / self.name

    @property
    def work(self) -> Path:
        return self.data / WORK / self.name

    @contextmanager
    def locked(self, say: Callable[[str], None]) -> Iterator[None]:
        """Wait for any other run of this study here, then clear up after one that was killed."""
        if self.tables.exists() and not self.tables.is_dir():
            raise InputError(
                f"{self.tables} is a file, where the study's folder belongs; choose another --out"
            )
        self.work.mkdir(parents=True, exist_ok=True)
        (self.data / WORK / ".gitignore").write_bytes(b"*\n")
        lock = FileLock(self.work / "lock")  # the system releases it when a process dies
        try:
            lock.acquire(timeout=0)
        except Timeout:
            say(f"waiting for another run that is writing {self.tables}")
            lock.acquire()
        try:
            self._clear_up()
            yield
        finally:
            lock.release()

    @contextmanager
    def replacing(self, files: Sequence[str]) -> Iterator[Path]:
        """An empty folder in which to write `files`. It then takes the place of the study's folder."""
        new, live = self.work / "new", self.tables.resolve()
        self._users_entries(files)  # refuse before the work of writing
        new.mkdir()
        try:
            yield new
            for entry in self._users_entries(files):
                _duplicate(entry, new / entry.name)
            if not live.exists():
                new.rename(live)
            elif not exchange(new, live):
                live.rename(self.work / "old")
                new.rename(live)
        finally:
            self._clear_up()

    def _clear_up(self) -> None:
        old, new, live = self.work / "old", self.work / "new", self.tables.resolve()
        if old.exists() and not live.exists():
            old.rename(live)
        shutil.rmtree(new, ignore_errors=True)
        if old.exists():
            old.rename(new)  # so that a folder named old is always whole
            shutil.rmtree(new, ignore_errors=True)

    def _users_entries(self, files: Sequence[str]) -> list[Path]:
        """What lies in the study's folder that no run wrote."""
        ours = self._stored_files(files)
        entries = [entry for entry in self.tables.glob("*") if entry.name not in ours or entry.is_dir()]
        for entry in entries:
            if entry.name.casefold() in map(str.casefold, files):
                raise InputError(f"{entry} was not written by precision; move it, or choose another --out")
        return entries

    def _stored_files(self, files: Sequence[str]) -> Sequence[str]:
        tables = [self.tables / name for name in (FINDINGS, *files) if name.endswith(".parquet")]
        for path in tables:
            with suppress(InputError):
                return read_record(path).files
        # No record can be read. If the tables are ours but damaged, or of a newer format, write over them.
        return files if tables[0].exists() and not any(map(is_foreign, tables)) else []


def _duplicate(source: Path, target: Path) -> None:
    """Copy by hard links where the file system has them."""
    if source.is_symlink():
        target.symlink_to(os.readlink(source), source.is_dir())
    elif source.is_dir():
        target.mkdir()
        for entry in source.iterdir():
            _duplicate(entry, target / entry.name)
        shutil.copystat(source, target)
    else:
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)
