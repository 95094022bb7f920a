"""Turns job names into axes. No I/O."""

from bot.matrix.complete import complete_axes
from bot.matrix.infer import infer_axes
from bot.matrix.layout import configurations

__all__ = ["complete_axes", "configurations", "infer_axes"]
