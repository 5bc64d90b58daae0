"""Restricts every route except the raters' to the holder of the owner's cookie."""

import secrets
from pathlib import Path

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from fontbench.glyphs.html import load_templates
from fontbench_leaderboard.access.credentials import SECRET_PARAMETER, Credentials
from fontbench_leaderboard.access.local_login import LocalLoginServer
from fontbench_leaderboard.study.routes import STUDY_PATH_PREFIX

HEALTH_PATH = "/_stcore/health"
LOOPBACK_NAMES = ("127.0.0.1", "::1", "localhost")
_PRIVATE_PAGE = load_templates(Path(__file__).parent).get_template("private.html")


def _is_equal(token: str, secret: str) -> bool:
    return secrets.compare_digest(token.encode(), secret.encode())


class OwnerAuthMiddleware:
    """Unless `is_shared`, it also refuses clients that are evidently remote, and logs in local browsers."""

    def __init__(self, app: ASGIApp, credentials: Credentials, *, is_shared: bool) -> None:
        self.app, self.credentials, self.is_shared = app, credentials, is_shared
        self._login_server: LocalLoginServer | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self.app if scope["type"] == "lifespan" else self._select_handler(HTTPConnection(scope))
        await handler(scope, receive, send)

    def _select_handler(self, connection: HTTPConnection) -> ASGIApp:
        peer, port = connection.client.host if connection.client else "", connection.scope["server"][1]
        is_served = self.is_shared or (peer in LOOPBACK_NAMES and connection.url.hostname in LOOPBACK_NAMES)
        cookie_name = f"owner{port}"  # cookies are shared between ports
        is_owner = _is_equal(connection.cookies.get(cookie_name, ""), self.credentials.cookie_secret)
        if connection.scope["type"] != "http":
            return self.app if is_served and is_owner else WebSocketClose()
        if not is_served:
            return HTMLResponse(_PRIVATE_PAGE.render(login=None), 403)
        url_secret, path = connection.query_params.get(SECRET_PARAMETER), connection.scope["path"]
        if url_secret is not None and (is_owner or _is_equal(url_secret, self.credentials.url_secret)):
            url = connection.url.remove_query_params(SECRET_PARAMETER)
            # Relative, to stay behind a proxy. Two leading slashes would name another host.
            redirect = RedirectResponse(f"/{url.path.lstrip('/')}?{url.query}".removesuffix("?"), 303)
            redirect.set_cookie(cookie_name, self.credentials.cookie_secret, httponly=True)
            return redirect
        if is_owner or path == HEALTH_PATH or path.startswith(STUDY_PATH_PREFIX):
            return self.app
        login = None if self.is_shared else self._start_local_login(port)
        return HTMLResponse(_PRIVATE_PAGE.render(login=login), 403, {"Cache-Control": "no-store"})

    def _start_local_login(self, app_port: int) -> dict[str, object]:
        """Starts on first use: `streamlit run` chooses `app_port` after it has imported the app."""
        self._login_server = self._login_server or LocalLoginServer(self.credentials.url_secret, app_port)
        return {"port": self._login_server.server_port, "origins": sorted(self._login_server.allowed_origins)}
