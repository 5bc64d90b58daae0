"""The HTTP routes of the rater page. The page is static, and all progress is stored on the server."""

import logging
import re
import secrets
from collections.abc import Callable
from pathlib import Path

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from fontbench.errors import FontbenchError, describe_error
from fontbench.glyphs.html import load_templates
from fontbench_leaderboard.study.session import Answer, RaterSession, State, Undo
from fontbench_leaderboard.study.store import PARTICIPANT_PREFIX, Study, StudyStore

log = logging.getLogger(__name__)
STUDY_PATH_PREFIX = "/study/"
PREVIEW_PATH_PREFIX = "/preview/"  # only for the owner
COOKIE_NAME, COOKIE_MAX_AGE_SECONDS = "rater", 365 * 24 * 3600
PARTICIPANT_PARAMETERS = ("participant", "PROLIFIC_PID", "workerId")  # Prolific's and Mechanical Turk's
PARTICIPANT_PATTERN = r"[\w.@-]{1,128}"  # rejects an unfilled placeholder, which all raters would share
MAX_REQUEST_BYTES = 4096
RATER_PAGE = load_templates(Path(__file__).with_name("rater")).get_template("page.html").render()

# From the store, the study, the request, its action and its body.
type StateHandler = Callable[[StudyStore, Study, Request, str, bytes], State]


def get_study_path(study: Study) -> str:
    return STUDY_PATH_PREFIX + study.key


def get_preview_path(study: Study) -> str:
    return PREVIEW_PATH_PREFIX + study.key


def _get_cookie_token(request: Request) -> str | None:
    token = request.cookies.get(COOKIE_NAME, "")
    return token if re.fullmatch("[0-9a-f]{32}", token) else None


def _handle_rater_action(
    store: StudyStore, study: Study, request: Request, action: str, body: bytes
) -> State:
    query = request.query_params
    participant = next((query[name].strip() for name in PARTICIPANT_PARAMETERS if name in query), None)
    if participant is not None and not re.fullmatch(PARTICIPANT_PATTERN, participant):
        return {"task": "invalid-participant"}
    if not (token := PARTICIPANT_PREFIX + participant if participant else _get_cookie_token(request)):
        return {"task": "closed" if study.is_closed else "no-cookies"}
    if (rater_id := store.get_rater_id(study, token, register=action == "start")) is None:
        if study.is_closed or action == "start":
            return {"task": "closed" if study.is_closed else "full"}
        return RaterSession(store, study, store.count_raters(study)).get_welcome_state()
    session = RaterSession(store, study, rater_id)
    if action == "vote":
        session.submit_answer(msgspec.json.decode(body, type=Answer))
    elif action == "undo":
        session.undo_answer(msgspec.json.decode(body, type=Undo).step)
    state = session.get_state(session.count_answers())
    if state["task"] != "done":
        return {"task": "closed"} if study.is_closed else state
    # A rater who has finished can still read the code after the study closes.
    code = study.completion_code if participant or study.custom_code else None
    return state | {"code": code, "isClosed": study.is_closed}


def _handle_preview_action(store: StudyStore, study: Study, _: Request, action: str, body: bytes) -> State:
    """What rater 0 sees. Nothing is stored: the step comes from the request."""
    session = RaterSession(store, study, 0)
    if action == "start":
        state = session.get_state(0)
    elif action in ("vote", "undo"):
        state = session.get_state(msgspec.json.decode(body, type=Undo).step + (action == "vote"))
    else:
        state = session.get_welcome_state()
    return state | {"isPreview": True, "code": study.completion_code if state["task"] == "done" else None}


def _build_response(store: StudyStore, handler: StateHandler, request: Request, body: bytes) -> Response:
    key, _, action = request.path_params["subpath"].partition("/")
    if not (studies := store.list_studies(key)):
        return Response(status_code=404) if action else HTMLResponse(RATER_PAGE, 404)
    if not action:
        response = HTMLResponse(RATER_PAGE)
        response.set_cookie(
            COOKIE_NAME,
            _get_cookie_token(request) or secrets.token_hex(16),
            COOKIE_MAX_AGE_SECONDS,
            path=request.url.path.removesuffix("/"),
            httponly=True,
        )
        return response
    try:
        return JSONResponse(handler(store, studies[0], request, action * (request.method == "POST"), body))
    except ValueError, msgspec.DecodeError:
        return Response(status_code=400)


def _build_route(store: StudyStore, prefix: str, handler: StateHandler) -> Route:
    async def handle_request(request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_REQUEST_BYTES:
                return Response(status_code=413)
        try:
            response = await run_in_threadpool(_build_response, store, handler, request, body)
        except FontbenchError as error:  # the message has a path, which may reveal a method's name
            log.error("%s", describe_error(error))
            response = Response(status_code=503)
        response.headers["Cache-Control"] = "no-store"
        return response

    # This route matches every path and HTTP method under `prefix`, so none reaches the owner's pages.
    http_methods = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
    return Route(prefix + "{subpath:path}", handle_request, methods=http_methods)


def build_rater_routes(store: StudyStore) -> list[Route]:
    return [
        _build_route(store, STUDY_PATH_PREFIX, _handle_rater_action),
        _build_route(store, PREVIEW_PATH_PREFIX, _handle_preview_action),
    ]
