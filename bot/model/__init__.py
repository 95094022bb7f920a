"""Frozen records that pass between the stages. Unknown is always `None`, never zero."""
