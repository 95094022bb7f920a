"""Turns one job's bytes into its tests and errors. No I/O."""

from bot.logs.scanner import read_annotations

__all__ = ["read_annotations"]
