"""`ci-verdict action`: report on a workflow run from inside GitHub Actions, and post the result."""
