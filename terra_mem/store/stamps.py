"""Cheap signs that a file or folder has changed."""

import os
import time
from stat import S_ISDIR

from terra_mem.store.files import escapes_store

# File times tick coarsely, so something changed this recently may change again unnoticed.
UNSETTLED_NS = 20_000_000
MANY_FILES = 50


def stamp_of(path: str) -> int:
    try:
        return _stamp(os.stat(path), time.time_ns())
    except OSError:
        return 0


def stamps_in(folder: str, suffix: str) -> tuple[dict[str, int], dict[str, int]]:
    """The stamps of the files with a suffix at any depth, and of the folders, by relative name."""
    files: dict[str, int] = {}
    folders = {"": stamp_of(folder)}
    pending = [] if escapes_store(folder) else [""]
    now = time.time_ns()
    while pending:
        prefix = pending.pop()
        try:
            descriptor = os.open(os.path.join(folder, prefix), os.O_RDONLY | os.O_DIRECTORY)
        except OSError:
            continue
        try:
            for name in os.listdir(descriptor):
                if name[0] == ".":
                    continue
                try:  # by descriptor, each stat skips the path walk
                    status = os.lstat(name, dir_fd=descriptor)
                except FileNotFoundError:
                    continue
                if S_ISDIR(status.st_mode):
                    pending.append(f"{prefix}{name}/")
                    folders[pending[-1]] = _stamp(status, now)
                elif name.lower().endswith(suffix):
                    files[prefix + name] = _stamp(status, now)
        finally:
            os.close(descriptor)
    return files, folders


def folder_stamp(folder: str, suffix: str) -> int:
    """One number that changes when any such file in the folder does."""
    return combine_stamps(*stamps_in(folder, suffix))


class FolderWatcher:
    """`folder_stamp` for a process that stays: a large folder's files are checked once a second."""

    def __init__(self, folder: str, suffix: str) -> None:
        self._folder, self._suffix = folder, suffix
        self._folders: dict[str, int] = {}
        self._stamp, self._good_until = 0, 0.0

    def stamp(self) -> int:
        if time.monotonic() >= self._good_until or folders_changed(self._folder, self._folders):
            files, self._folders = stamps_in(self._folder, self._suffix)
            self._stamp = combine_stamps(files, self._folders)
            self._good_until = time.monotonic() + (len(files) > MANY_FILES)
        return self._stamp


def folders_changed(top: str, folders: dict[str, int]) -> bool:
    """Whether a file came, went or was replaced. One overwritten in place does not show."""
    return any(stamp_of(f"{top}/{name}") != stamp for name, stamp in folders.items())


def combine_stamps(files: dict[str, int], folders: dict[str, int]) -> int:
    return hash((*files.values(), *folders.values()))


def _stamp(status: os.stat_result, now: int) -> int:
    changed = status.st_ctime_ns  # unlike the modification time, no tool can set it back
    if -UNSETTLED_NS < now - changed < UNSETTLED_NS:
        return now  # never equal to a later reading
    return hash((status.st_ino, changed, status.st_size))
