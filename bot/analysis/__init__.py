"""Reads runs into one report record. No I/O."""
