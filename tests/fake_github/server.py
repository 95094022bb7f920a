"""Carries requests and replies over loopback, badly where a fault says so."""

import contextlib
import select
import socket
import struct
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.fake_github.faults import Fault
from tests.fake_github.messages import Request

_TICK = 0.01


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, host, github):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host, self.github, self.stopped = host, github, False
        self.url = f"http://127.0.0.1:{self.server_port}"

    def start(self):
        threading.Thread(target=self.serve_forever, args=(_TICK,), daemon=True).start()

    def stop(self):
        self.stopped = True
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.server.host, self.command, self.path, headers, body)
        reply = self.server.github.answer(request)
        time.sleep(self.server.github.latency)
        self.close_connection |= request.fault in (Fault.RESET, Fault.RESET_AFTER, Fault.STALL, Fault.CUT)
        if request.fault in (Fault.RESET, Fault.RESET_AFTER):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        elif request.fault is Fault.STALL:
            while self._client_waits():
                pass
        elif request.fault is Fault.DRIP_HEADERS:
            self._drip(b"HTTP/1.1 502 Bad Gateway\r\nServer: " + b"." * 60_000)
        else:
            self._send(reply, request.fault)

    do_POST = do_PATCH = do_DELETE = do_GET

    def _client_waits(self):
        return not self.server.stopped and not select.select([self.connection], [], [], _TICK)[0]

    def _send(self, reply, fault):
        body = reply.body[: len(reply.body) // 2] if fault in (Fault.CUT, Fault.CUT_SILENTLY) else reply.body
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(body if fault is Fault.CUT_SILENTLY else reply.body))
        self.end_headers()
        (self._drip if fault is Fault.DRIP else self.wfile.write)(body)

    def _drip(self, content):
        for index in range(len(content)):
            if not self._client_waits():
                self.close_connection = True
                return
            self.wfile.write(content[index : index + 1])
