"""`ci-verdict report` and `ci-verdict save`."""
