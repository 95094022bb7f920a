import io
import random
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.github import zips
from bot.github.archive import match_logs
from bot.github.payloads import JobPayload
from tests.fake_github.world import zipped
from tests.support import SHARED, needs_shared


def unzip(path):
    with zips.open_zip(path) as archive:
        return {entry.filename: b"".join(zips.read(archive, entry)) for entry in zips.list_files(archive)}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_entries_come_back_whole_in_bounded_chunks(tmp_path, method):
    path, noise = tmp_path / "a.zip", random.Random(1).randbytes(200_000)
    files = {"empty": b"", "noise": noise, "flat": b"x" * 5 * zips.MIB, "mixed": noise + b"\0" * 3_000_001}
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    assert unzip(path) == files
    with zips.open_zip(path) as archive:
        assert max(len(c) for entry in archive.infolist() for c in zips.read(archive, entry)) <= zips.MIB


def test_an_entry_cannot_be_larger_than_it_says(tmp_path):
    path, received = tmp_path / "a.zip", io.BytesIO()
    path.write_bytes(zipped({"bomb": b"x" * 3 * zips.MIB}))
    with zips.open_zip(path) as archive, pytest.raises(zipfile.BadZipFile):
        (entry,) = zips.list_files(archive)
        entry.file_size = 10
        received.writelines(zips.read(archive, entry))
    assert received.tell() <= 10


def test_a_huge_directory_is_not_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(zips, "_MAX_DIRECTORY_BYTES", 1000)
    (tmp_path / "a.zip").write_bytes(zipped({str(number): "" for number in range(100)}))
    with pytest.raises(zipfile.BadZipFile, match="too many entries"):
        unzip(tmp_path / "a.zip")


@settings(max_examples=150)
@given(st.dictionaries(st.integers(0, 219), st.integers(0, 255), max_size=4))
def test_damage_gives_the_true_content_or_one_kind_of_error(tmp_path_factory, damage):
    path, files = tmp_path_factory.getbasetemp() / "damaged.zip", {"é.txt": b"abc" * 50, "b.txt": b"def" * 50}
    content = bytearray(zipped(files))
    for index, value in damage.items():
        content[index % len(content)] = value
    path.write_bytes(content)
    try:
        assert set(unzip(path).values()) <= set(files.values())
    except zipfile.BadZipFile:
        assert damage


@needs_shared
def test_a_real_archive_with_two_files_for_one_job_is_doubtful():
    path = SHARED / "public/api/run-logs-2021.zip"
    assert len(unzip(path)["1_build.txt"]) == 10025
    with zips.open_zip(path) as archive:
        assert match_logs(archive, [JobPayload(1, "build")]) == {}
