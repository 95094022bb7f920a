"""The workspace may hold a pull request's checkout, so no link in it is followed out of it."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from operator import itemgetter
from pathlib import Path

from msgspec import Struct

from bot.errors import UserError
from bot.logs.user_patterns import ErrorPatterns
from bot.model.log import Log
from bot.model.source import ParsedSource
from bot.sources.files import read_file
from bot.sources.reports import read_all
from bot.text import clean_line

MAX_FILES = 20_000
_HOST_TEMP = "_temp"


class Folders(Struct, frozen=True):
    """Where `files` may look."""

    workspace: Path
    temp: Path | None = None  # `runner.temp`
    repository: str = ""  # owner/name


def find_files(folders: Folders, patterns: Sequence[str]) -> tuple[dict[str, Path], list[str]]:
    """The matching files by their relative names, and notices."""
    found: dict[str, Path] = {}
    notices = []
    for pattern in patterns:
        root, matches = _glob(folders, pattern)
        resolved = root.resolve()
        inside = [path for path in matches if path.resolve().is_relative_to(resolved)]
        prefix = "" if root == folders.workspace else f"{_HOST_TEMP}/"
        found |= {prefix + path.relative_to(root).as_posix(): path for path in inside}
        if len(inside) < len(matches):
            notices.append(
                f"Files matching {clean_line(pattern)} lead out of the workspace and were not read."
            )
        elif not matches:
            notices.append(f"No file matches {clean_line(pattern)}.")
    return found, notices


def read_each(paths: Mapping[str, Path], patterns: ErrorPatterns) -> tuple[dict[str, Log], list[str]]:
    """A file that cannot be read costs a notice, not the report."""
    if len(paths) > MAX_FILES:
        return {}, [f"{len(paths):,} files match, past the limit of {MAX_FILES:,}, so none was read."]
    files = [(clean_line(name), path) for name, path in paths.items()]
    contents = read_all(partial(_try_reading, patterns), files, itemgetter(1))
    logs = {name: each for (name, _), each in zip(files, contents, strict=True) if isinstance(each, Log)}
    return logs, [str(each) for each in contents if isinstance(each, UserError)]


def _try_reading(patterns: ErrorPatterns, file: tuple[str, Path]) -> Log | ParsedSource | UserError:
    name, path = file
    try:
        return read_file(str(path), name, patterns)
    except UserError as error:
        return UserError(str(error))  # Without the frames and their buffers.


def write_files(workspace: Path, folder: Path, texts: Mapping[str, str]) -> None:
    target = workspace / folder
    meant_inside = target.is_relative_to(workspace) and ".." not in folder.parts
    if meant_inside and not target.resolve().is_relative_to(workspace.resolve()):
        raise UserError(f"{folder} is a link out of the workspace. Choose another `report_dir`.")
    try:
        created = [each for each in (target, *target.parents) if not each.exists()]
        target.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (target / name).unlink(missing_ok=True)  # It may be a link.
            (target / name).write_text(text, encoding="utf-8")
        _give_away([*created, *(target / name for name in texts)], workspace.stat())
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}. Choose another `report_dir`.") from None


def _give_away(paths: Iterable[Path], owner: os.stat_result) -> None:
    """The container runs as root, and root's files would break the next checkout on a persistent runner."""
    if sys.platform != "win32" and os.geteuid() == 0:
        for path in paths:
            with suppress(OSError):  # Some mounts have no owners.
                os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def _glob(folders: Folders, pattern: str) -> tuple[Path, list[Path]]:
    """The folder that the pattern lies in, and the matching files."""
    root, relative = _locate(folders, Path(pattern))
    try:
        return root, sorted(path for path in root.glob(str(relative)) if path.is_file())
    except (ValueError, NotImplementedError, IndexError):
        fix = "Write a glob inside the workspace or `runner.temp`, such as build/**/*.xml."
        raise UserError(f"`files` cannot use {pattern}. {fix}") from None


def _locate(folders: Folders, path: Path) -> tuple[Path, Path]:
    """The runner translates host paths for a container only on an input's first line.

    On the host, the workspace is `<work>/<repository name>/<repository name>` and temp is `<work>/_temp`.
    """
    if path.is_absolute():
        for root in filter(None, (folders.workspace, folders.temp)):
            if path.is_relative_to(root):
                return root, path.relative_to(root)
        name = folders.repository.rpartition("/")[2]
        for parent in reversed(path.parents):
            if name and parent.name == parent.parent.name == name:
                return folders.workspace, path.relative_to(parent)
            if folders.temp and parent.name == _HOST_TEMP:
                return folders.temp, path.relative_to(parent)
    return folders.workspace, path
