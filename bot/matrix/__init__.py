"""Turns job names into axes. No I/O."""
