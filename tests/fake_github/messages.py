"""Requests and replies, apart from the sockets that carry them."""

import json
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlencode


@dataclass
class Request:
    host: str  # "api" or "blob"
    method: str
    target: str
    headers: dict  # Names in lower case.
    body: bytes
    status: int | None = None
    fault: str | None = None

    def __str__(self):
        return f"{self.method} {self.target}"

    @property
    def path(self):
        return unquote(self.target.partition("?")[0])

    @property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2]))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status, message, headers=None):
        self.reply = json_reply({"message": message, "status": str(status)}, status, headers)


def json_reply(value, status=200, headers=None):
    content_type = {"Content-Type": "application/json; charset=utf-8"}
    return Reply(status, json.dumps(value).encode(), content_type | (headers or {}))


def blob_error(status, code):
    body = f'<?xml version="1.0" encoding="utf-8"?><Error><Code>{code}</Code></Error>'
    return Reply(status, body.encode(), {"Content-Type": "application/xml"})


def found(value):
    if value is None:
        raise Refusal(404, "Not Found")
    return value


def page_reply(github, request, items, shape=lambda item: item, key=None, unlisted=0):
    size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
    last = max(1, -(-len(items) // size))
    listed = [shape(item) for item in items[(page - 1) * size : page * size]]
    pages = ({"next": page + 1, "last": last} if page < last else {}) | (
        {"prev": page - 1, "first": 1} if page > 1 else {}
    )
    links = ", ".join(
        f'<{github.origin}{request.path}?{urlencode(request.query | {"page": number})}>; rel="{relation}"'
        for relation, number in pages.items()
    )
    value = {"total_count": len(items) + unlisted, key: listed} if key else listed
    return json_reply(value, headers={"Link": links} if links else None)
