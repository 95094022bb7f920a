"""Reads workflow files as GitHub does, and tells which job of a file each listed job is. No I/O."""
