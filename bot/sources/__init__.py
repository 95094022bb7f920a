"""Saved runs, local files and pasted pages, as the same records that GitHub gives."""
