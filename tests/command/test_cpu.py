import pytest

from bot.app.cpu import cpu_problem


@pytest.mark.parametrize(
    ("cpuinfo", "lacks"),
    [
        ("processor\t: 0\nflags\t\t: fpu sse2 ssse3\n", "lacks SSE4.2, POPCNT"),
        ("processor\t: 0\nflags\t\t: fpu sse2 ssse3 sse4_2 popcnt\n", None),
        ("processor\t: 0\nFeatures\t: fp asimd\n", None),
    ],
    ids=["Core 2", "Nehalem", "Arm"],
)
def test_only_a_cpu_that_is_too_old_gets_a_message(tmp_path, cpuinfo, lacks):
    (tmp_path / "cpuinfo").write_text(cpuinfo)
    problem = cpu_problem(tmp_path / "cpuinfo")
    assert lacks in problem if lacks else problem is None
