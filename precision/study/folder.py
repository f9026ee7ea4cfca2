"""A study's place in the data folder: its lock, its shards, and replacing its tables together."""

import filecmp
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from precision.errors import InputError
from precision.files import ANY_CASE, OutputKind, exchange
from precision.study.store import FINDINGS, WORK, is_foreign, read_record

TABLE = OutputKind("a study's table", (".parquet",), rb'"package_version":"[^"]*","study":')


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
        new.mkdir()
        try:
            yield new
            for entry in self._users_entries(files, new):
                _duplicate(entry, new / entry.name)
            if not live.exists():
                new.rename(live)
            elif not exchange(new, live):
                live.rename(self.work / "old")
                new.rename(live)
            (self.work / "stored").write_text("\n".join(files), encoding="utf-8")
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

    def _users_entries(self, files: Sequence[str], new: Path) -> list[Path]:
        """What lies in the study's folder that no run wrote. None of it may be in the way of `files`."""
        listed = self._listed_files(files)

        def is_ours(entry: Path) -> bool:
            if entry.suffix == ".toml" and entry.is_file() and not ANY_CASE.is_unchanged(entry):
                return False
            if entry.name in listed:  # even if damaged
                return entry.is_file() and not is_foreign(entry)
            if entry.name not in files or not entry.is_file():
                return False
            return TABLE.wrote(entry) or filecmp.cmp(entry, new / entry.name, shallow=False)

        entries = [entry for entry in self.tables.glob("*") if not is_ours(entry)]
        for entry in entries:
            if entry.name.casefold() in map(str.casefold, files):
                raise InputError(
                    f"{entry} was not written by precision, or has been edited; move it, or write elsewhere"
                )
        return entries

    def _listed_files(self, files: Sequence[str]) -> Sequence[str]:
        """What the last run stored, by its tables' record or, if they are gone, by the note of it."""
        for name in (FINDINGS, *files):
            with suppress(InputError):
                return read_record(self.tables / name).files
        note = self.work / "stored"
        return note.read_text(encoding="utf-8").splitlines() if note.exists() and self.tables.exists() else []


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
