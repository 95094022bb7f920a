"""Simulated projects, with the truth known, that score each kind of claim that a report makes.

`project` draws a project and its faults, `runs` plays its CI, `saving` writes the runs as GitHub gives them,
and `scoring` holds the command's report to the truth. Run `python -m tests.simulator --help`.
"""
