"""`write_report`."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from plainfit import __version__
from plainfit.report.closing import code, is_routine, reading_section
from plainfit.report.page import MOST_ROWS, Cell, Figures, Legend, Page, Table
from plainfit.store.atomic import atomic_write
from plainfit.workflow.output import Output, check_outputs
from plainfit.workflow.wording import printable, shortened

# The most characters shown of a paragraph, a cell of words, and any other cell.
_LONGEST = {"longest": 2000, "longest_cell": 240, "longest_name": 80}


def write_report(result: Any, path: str | os.PathLike[str]) -> None:
    """Write a result as one HTML file, which needs no network and holds no script.

    Parameters
    ----------
    result : what `train`, `evaluate`, `find_clusters`, `measure_drift`, `plan_abtest` or
        `read_abtest` returned
    path : str or path-like
        It is replaced whole or not at all, and is refused if the result was read from it.
    """
    page, path = _page_of(result), Path(path).expanduser()
    read = [each for each in page.call.arguments.values() if isinstance(each, str)]
    inputs = [Path(each) for each in read if os.path.isfile(each)]
    check_outputs([Output("The report", path, ".html")], *inputs)
    html = _render(page)
    with atomic_write(path) as draft:
        draft.write_text(html, encoding="utf-8")


def _render(page: Page) -> str:
    return _template().render(
        page=page,
        warnings=[note.message for note in page.notes if not is_routine(note)],
        sections=[*page.sections, *map(reading_section, page.accounts)],
        notes=[note.message for note in page.notes if is_routine(note)],
        code=code(page.call, page.variable).splitlines(),
    )


def _page_of(result: Any) -> Page:
    """Each kind of report imports only its own workflow."""
    result = getattr(result, "result_", result)
    match type(result).__name__:
        case "Training" | "Evaluation":
            from plainfit.report.model import model_page

            return model_page(result)
        case "Clustering":
            from plainfit.report.clusters import clusters_page

            return clusters_page(result)
        case "DriftResult":
            from plainfit.report.drift import drift_page

            return drift_page(result)
        case "ABPlan" | "ABReading" as name:
            from plainfit.report.abtest import plan_page, reading_page

            return plan_page(result) if name == "ABPlan" else reading_page(result)
    raise TypeError(
        f"There is no report for this {type(result).__name__}. Pass what train, evaluate, "
        "find_clusters, measure_drift, plan_abtest or read_abtest returned. For a model from a "
        "file, pass plainfit.evaluate(model, table)."
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("plainfit.report", "templates"),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for kind in (Cell, Figures, Legend, Table):
        environment.tests[kind.__name__] = lambda value, kind=kind: isinstance(value, kind)
    environment.filters["short"] = shortened
    environment.globals.update(version=__version__, most_rows=MOST_ROWS, **_LONGEST)
    return environment.get_template("page.html")


def _as_text(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
