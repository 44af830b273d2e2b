"""`companion diary`."""

from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import app
from companion.cli.options import CurrentsPath, Force, Json, ReportPath, check_board, choose_report_path
from companion.cli.terminal import print_json, tell, tell_cautions
from companion.errors import CompanionError


@app.command()
def diary(
    path: Annotated[Path, typer.Argument(help="A folder that `sync` made, or a diary.csv.")] = Path("synced"),
    person: Annotated[str | None, typer.Option(help="Only this wearer's. Default: a page for each.")] = None,
    days: Annotated[int | None, typer.Option(min=1, max=36_500, help="Only the last so many days.")] = None,
    report: ReportPath = None,
    board: Annotated[str | None, typer.Option(help="The board for the estimate. Default: the diary's own.")] = None,
    currents: CurrentsPath = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Draw the watch's diary: wear time, contexts, steps, looks, and the battery's drain beside our estimate."""
    from companion.field.archive import is_folder_of
    from companion.field.diary.summary import find_diaries, summarise

    check_board(board)
    tables = find_diaries(path)
    if person is not None:
        wearers = ", ".join(sorted({table.resolve().parent.name for table in tables}))
        if not (tables := [table for table in tables if is_folder_of(person.strip(), table.resolve().parent)]):
            raise CompanionError(f"{path} holds no diary of {person!r}. Choose from: {wearers}.")
    if report and len(tables) > 1:
        raise CompanionError(
            f"{path} holds {len(tables)} diaries. Name one for --report: {', '.join(map(str, tables))}"
        )
    for number, table in enumerate(tables):
        page = choose_report_path(report, "diary", as_json, force and not number)
        summary = summarise(table, days, board, currents)
        tell_cautions(summary.answer)
        if as_json:
            print_json(summary.figures)
        else:
            typer.echo(f"{table}: " * (len(tables) > 1) + str(summary.answer))
        if page:
            from companion.field.diary.page import draw_page

            draw_page(summary).save(page)
            tell(f"Wrote {page}")
