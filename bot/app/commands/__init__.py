"""`ci-verdict report`, `history` and `save`."""
