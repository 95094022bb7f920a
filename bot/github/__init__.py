"""Talks to GitHub: httpx reads, PyGithub writes, tenacity is the one retry layer."""
