"""Turns jobs' matrix values and names into axes. No I/O."""

from bot.matrix.axes import complete_axes, infer_axes
from bot.matrix.names import configurations

__all__ = ["complete_axes", "configurations", "infer_axes"]
