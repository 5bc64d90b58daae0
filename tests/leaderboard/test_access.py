"""Who is served. The integration tests start the real server and a proxy, both on loopback."""

import json
import re
import stat
from pathlib import Path

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from fontbench_leaderboard.access import credentials
from fontbench_leaderboard.access.credentials import Credentials, create_credentials
from fontbench_leaderboard.access.middleware import OwnerAuthMiddleware
from fontbench_leaderboard.study.owner_routes import SHIPPED_STUDY_PATH, get_export_path
from fontbench_leaderboard.study.routes import get_preview_path, get_study_path
from support.app_server import AppServer, fetch_status
from support.reverse_proxy import run_reverse_proxy


def build_client(*, is_shared, peer="127.0.0.1", host="127.0.0.1"):
    async def accept_websocket(websocket):
        await websocket.accept()
        await websocket.send_text("ok")

    routes = [
        Route("/{path:path}", lambda _: PlainTextResponse("ok")),
        WebSocketRoute("/{path:path}", accept_websocket),
    ]
    middleware = Middleware(OwnerAuthMiddleware, Credentials("s3cret", "cookie"), is_shared=is_shared)
    return TestClient(Starlette(routes=routes, middleware=[middleware]), f"http://{host}", client=(peer, 1))


@pytest.mark.parametrize(
    ("peer", "host", "expected_status"),
    [("127.0.0.1", "localhost", 200), ("127.0.0.1", "tunnel.example", 403), ("192.0.2.1", "localhost", 403)],
)
def test_without_sharing_only_loopback_is_served(peer, host, expected_status):
    client = build_client(is_shared=False, peer=peer, host=host)
    assert [client.get(path).status_code for path in ("/?owner=s3cret", "/study/key")] == [
        expected_status
    ] * 2


@pytest.mark.parametrize("is_shared", [False, True])
def test_without_the_secret_only_rater_routes_are_served(is_shared):
    client = build_client(is_shared=is_shared)
    for path in (
        "/",
        "/gallery",
        "/?owner=guess",
        "/?owner=",
        "/?owner=cookie",
        "/media/x.csv",
        "/preview/key",
    ):
        response = client.get(path)
        assert (response.status_code, "s3cret" in response.text) == (403, False)
    assert client.get("/study/key").status_code == 200
    for path in ("/_stcore/stream", "/study/key"):
        with pytest.raises(WebSocketDisconnect), client.websocket_connect(f"ws://127.0.0.1{path}"):
            pass


def test_the_secret_moves_from_the_url_to_a_cookie_and_the_view_is_kept():
    client = build_client(is_shared=True)
    assert client.get("/gallery?font=a&owner=s3cret").url == "http://127.0.0.1/gallery?font=a"
    assert client.get("http://127.0.0.1//other.example?owner=old").url == "http://127.0.0.1/other.example"
    with client.websocket_connect("ws://127.0.0.1/_stcore/stream") as websocket:
        assert websocket.receive_text() == "ok"


def test_only_the_cookie_outlives_a_restart(monkeypatch):
    monkeypatch.setattr(credentials, "user_state_path", lambda _: Path("state"))
    first, second = (create_credentials(Path("runs"), is_shared=True) for _ in range(2))
    others = (
        create_credentials(Path("runs"), is_shared=False),
        create_credentials(Path("other"), is_shared=True),
    )
    assert first.url_secret != second.url_secret
    assert first.cookie_secret == second.cookie_secret
    assert first.cookie_secret not in [other.cookie_secret for other in others]
    assert stat.S_IMODE(Path("state/cookie.key").stat().st_mode) == 0o600


@pytest.mark.browser
@pytest.mark.parametrize("share", ["false", "true"])
def test_a_proxy_that_rewrites_host_gives_raters_only_the_study(
    new_page, study_store, study, external_names, share
):
    rater_page, owner_page = new_page(), new_page()
    with AppServer(f"share={share}") as server, run_reverse_proxy(server.port) as proxy_url:
        owner_paths = "/", "/votes", "/_stcore/host-config", SHIPPED_STUDY_PATH
        for path in (*owner_paths, get_preview_path(study), get_export_path(study, "votes")):
            assert fetch_status(proxy_url + path) == 403
        assert fetch_status(f"{proxy_url}/study/../") in (400, 404)
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"{proxy_url.replace('http', 'ws')}/_stcore/stream", origin=server.url, proxy=None)

        rater_page.goto(proxy_url)
        expect(rater_page.get_by_text("This page is private")).to_be_visible()
        if share == "false":
            login_url = re.search(r'fetch\((".+?")\)', rater_page.content())[1]
            assert fetch_status(json.loads(login_url), Origin=proxy_url) == 403
        rater_page.goto(proxy_url + get_study_path(study))
        rater_page.locator("#start").click()
        rater_page.locator("#options button").first.click()
        expect(rater_page.locator("#count")).to_have_text("2 / 12")
        assert study_store.count_votes(study) == 1

        owner_page.goto(server.owner_url.replace(server.url + "/", proxy_url + "/votes"))
        expect(owner_page.locator("table.scores").first).to_contain_text(external_names[0])
        assert "owner=" not in owner_page.url

        rater_page.goto(server.url)  # on this machine, and without the proxy
        expected_text = "This page is private" if share == "true" else "Training curves"
        expect(rater_page.get_by_text(expected_text)).to_be_visible()
