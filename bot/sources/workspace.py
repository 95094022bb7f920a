"""The workspace may hold a pull request's checkout, so no link in it is followed out of it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bot.errors import UserError
from bot.model.log import Log
from bot.sources.files import read_file
from bot.text import clean_line

MAX_FILES = 20_000


def find_files(workspace: Path, patterns: Sequence[str]) -> tuple[dict[str, Path], list[str]]:
    """The matching files by their relative names, and notices."""
    root = workspace.resolve()
    found: dict[str, Path] = {}
    notices = []
    for pattern in patterns:
        matches = [path for path in _glob(workspace, pattern) if path.is_file()]
        inside = [path for path in matches if path.resolve().is_relative_to(root)]
        found |= {path.relative_to(workspace).as_posix(): path for path in inside}
        if len(inside) < len(matches):
            notices.append(
                f"Files matching {clean_line(pattern)} lead out of the workspace and were not read."
            )
        elif not matches:
            notices.append(f"No file matches {clean_line(pattern)}.")
    return found, notices


def read_each(paths: Mapping[str, Path]) -> tuple[dict[str, Log], list[str]]:
    """A file that cannot be read costs a notice, not the report."""
    if len(paths) > MAX_FILES:
        return {}, [f"{len(paths):,} files match, past the limit of {MAX_FILES:,}, so none was read."]
    logs, notices = {}, []
    for name, path in paths.items():
        try:
            content = read_file(str(path), name := clean_line(name))
        except UserError as error:
            notices.append(str(error))
        else:
            if isinstance(content, Log):
                logs[name] = content
    return logs, notices


def write_files(workspace: Path, folder: Path, texts: Mapping[str, str]) -> None:
    target = workspace / folder
    meant_inside = target.is_relative_to(workspace) and ".." not in folder.parts
    if meant_inside and not target.resolve().is_relative_to(workspace.resolve()):
        raise UserError(f"{folder} is a link out of the workspace. Choose another `report_dir`.")
    try:
        target.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (target / name).unlink(missing_ok=True)  # It may be a link.
            (target / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}. Choose another `report_dir`.") from None


def _glob(workspace: Path, pattern: str) -> Iterable[Path]:
    path = Path(pattern)
    if path.is_absolute() and path.is_relative_to(workspace):
        path = path.relative_to(workspace)
    try:
        return sorted(workspace.glob(str(path)))
    except (ValueError, NotImplementedError, IndexError):
        raise UserError(
            f"`files` cannot use {pattern}. Write a glob inside the workspace, such as build/**/*.xml."
        ) from None
