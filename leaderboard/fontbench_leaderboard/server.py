"""One server for the owner's Streamlit pages and the raters' static page."""

import logging
import socket
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st
import uvicorn
from starlette.middleware import Middleware

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.errors import FontbenchError, UserError, describe_error
from fontbench_leaderboard.access.credentials import SECRET_PARAMETER, Credentials, create_credentials
from fontbench_leaderboard.access.middleware import OwnerAuthMiddleware
from fontbench_leaderboard.board.collection import collect_results
from fontbench_leaderboard.pages.shell import render_app
from fontbench_leaderboard.study.commands import StudyConfig, find_study
from fontbench_leaderboard.study.owner_routes import build_owner_routes
from fontbench_leaderboard.study.routes import build_rater_routes, get_preview_path, get_study_path
from fontbench_leaderboard.study.store import Study, StudyStore

log = logging.getLogger(__name__)


@dataclass
class PagesConfig:
    results: Path = Path("runs")


@dataclass
class ServerConfig(PagesConfig):
    port: int = 8501
    share: bool = False


@dataclass
class PreviewConfig(StudyConfig):
    port: int = 0  # any free port, so that it runs beside the app


def build_app_arguments(
    results_directory: Path, credentials: Credentials, *, is_shared: bool
) -> dict[str, Any]:
    """The keyword arguments of `st.App`. Streamlit reads its options from `.streamlit/config.toml`."""

    def run_script() -> None:
        render_app(results_directory, is_shared=is_shared)

    @asynccontextmanager
    async def warm_caches(_: object) -> AsyncIterator[None]:
        collect_results(results_directory, include_bundled=True)
        yield

    return {
        "script_path": run_script,
        "lifespan": warm_caches,
        "routes": [
            *build_rater_routes(StudyStore(results_directory)),
            *build_owner_routes(results_directory),
        ],
        "middleware": [Middleware(OwnerAuthMiddleware, credentials, is_shared=is_shared)],
    }


def parse_app_arguments() -> dict[str, Any]:
    """For `streamlit run leaderboard/app.py [results=DIR]`."""
    try:
        results_directory = compose_config(PagesConfig, parse_overrides(sys.argv[1:])).results
    except FontbenchError as error:
        sys.exit(f"error: {describe_error(error)}; port= and share= need `fontbench leaderboard`")
    credentials = create_credentials(results_directory, is_shared=False)
    print(f"Through SSH, append this to the URL: /?{SECRET_PARAMETER}={credentials.url_secret}", flush=True)
    return build_app_arguments(results_directory, credentials, is_shared=False)


def _open_listener(config: ServerConfig) -> socket.socket:
    try:
        listener = socket.create_server(("0.0.0.0" if config.share else "127.0.0.1", config.port))
    except OSError, OverflowError:
        raise UserError(f"port {config.port} is in use or not allowed; choose another with port=") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each response waits 40 ms for an ACK
    return listener


def _serve(config: ServerConfig, title: str, owner_path: str, studies: Sequence[Study]) -> None:
    listener = _open_listener(config)
    port, credentials = listener.getsockname()[1], create_credentials(config.results, is_shared=config.share)
    app = st.App(**build_app_arguments(config.results, credentials, is_shared=config.share))
    print(
        f"{title}: http://127.0.0.1:{port}{owner_path}?{SECRET_PARAMETER}={credentials.url_secret}",
        flush=True,
    )
    host = socket.gethostname() if config.share else "127.0.0.1"
    for study in studies:
        print(f"{study.title}, for raters: http://{host}:{port}{get_study_path(study)}", flush=True)
    log.info("Keep the first URL private: it gives access to the results. Ctrl-C stops the server.")
    st.get_option("logger.level")  # loads the options now, since that resets uvicorn's log level
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2))
    with listener, suppress(KeyboardInterrupt):
        server.run([listener])


def run_server(arguments: Sequence[str]) -> None:
    config = compose_config(ServerConfig, parse_overrides(arguments))
    open_studies = [study for study in StudyStore(config.results).list_studies() if not study.is_closed]
    _serve(config, "Leaderboard", "/", open_studies)


def preview_study(arguments: Sequence[str]) -> None:
    config = compose_config(PreviewConfig, parse_overrides(arguments))
    _, study = find_study(config, defaults_to_newest=True)
    _serve(ServerConfig(config.results, config.port), "Preview", get_preview_path(study), [])
