"""Turns one job's bytes into its tests and errors. No I/O."""
