"""The owner's HTTP routes. Unlike Streamlit's buttons, they depend on no session."""

from collections.abc import Callable
from pathlib import Path

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from fontbench.errors import FontbenchError, UserError, describe_error
from fontbench.results.shipped import find_shipped_results
from fontbench.results.table import build_tables
from fontbench_leaderboard.study.creation import (
    StudyOptions,
    create_study,
    find_default_table,
    select_default_rows,
)
from fontbench_leaderboard.study.export import format_raters_csv, format_votes_csv
from fontbench_leaderboard.study.routes import get_study_path
from fontbench_leaderboard.study.store import Study, StudyStore

SHIPPED_STUDY_PATH = "/shipped-study"
EXPORTS = {"votes": format_votes_csv, "raters": format_raters_csv}


def get_export_path(study: Study, export_name: str) -> str:
    return f"/export/{study.key}/{export_name}"


def build_owner_routes(results_directory: Path) -> list[Route]:
    store = StudyStore(results_directory)

    def open_shipped_study(_: Request) -> Response:
        """Idempotent: a second request finds the study of the first."""
        tables = [table for table in build_tables(find_shipped_results({})) if table.blocks]
        if not (table := find_default_table(tables)):
            raise UserError("this installation has no shipped methods with glyphs")
        options = StudyOptions(name="Shipped methods")
        study = create_study(results_directory, table, select_default_rows(table), options)
        return RedirectResponse(get_study_path(study), 303)

    def export_csv(request: Request) -> Response:
        studies, export_name = store.list_studies(request.path_params["key"]), request.path_params["name"]
        if not studies or export_name not in EXPORTS:
            return PlainTextResponse("This study does not exist, or has been deleted.", 404)
        return Response(
            EXPORTS[export_name](store, studies[0]).encode("utf-8-sig"),
            headers={
                "Content-Disposition": f'attachment; filename="study-{studies[0].id}-{export_name}.csv"'
            },
            media_type="text/csv",
        )

    return [
        Route(SHIPPED_STUDY_PATH, _report_errors(open_shipped_study)),
        Route("/export/{key}/{name}", _report_errors(export_csv)),
    ]


def _report_errors(handler: Callable[[Request], Response]) -> Callable[[Request], Response]:
    def handle_request(request: Request) -> Response:
        try:
            return handler(request)
        except (FontbenchError, OSError) as error:
            return PlainTextResponse(describe_error(error), 500)

    return handle_request
