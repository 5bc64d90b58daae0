"""Gives the owner's secret to a browser on this machine, so that the plain address works there.

No header distinguishes a local client from a reverse proxy. But a proxy forwards only the app's port,
so the secret is served on another loopback port, which is new at each start.
"""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")


class LocalLoginServer(ThreadingHTTPServer):
    """Only the app's own pages, at `app_port` on loopback, may read `secret`."""

    def __init__(self, secret: str, app_port: int) -> None:
        super().__init__(("127.0.0.1", 0), _LoginHandler)
        self.secret = secret
        self.allowed_origins = {f"http://{host}:{app_port}" for host in LOOPBACK_HOSTS}
        Thread(target=self.serve_forever, daemon=True).start()


class _LoginHandler(BaseHTTPRequestHandler):
    server: LocalLoginServer

    def do_GET(self) -> None:
        if (origin := self.headers["Origin"]) not in self.server.allowed_origins:
            self.send_error(403)
            return
        self.send_response(200)
        self.send_header("Access-Control-Allow-Origin", origin)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(self.server.secret.encode())

    def log_message(self, *_: object) -> None:
        pass
