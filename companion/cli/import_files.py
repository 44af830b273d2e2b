"""`companion import`."""

from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import app
from companion.cli.options import Force, Json, Wrist, with_read_options
from companion.cli.terminal import report_saved
from companion.recordings.options import ReadOptions


@app.command("import")
@with_read_options
def import_files(
    files: Annotated[list[Path], typer.Argument(help="Motion files, folders of them, or a folder of the public sets.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="A folder, or a .csv or .parquet file.")] = Path(
        "recordings"
    ),
    person: Annotated[str, typer.Option(help="Who wore the device.")] = "",
    wrist: Annotated[Wrist | None, typer.Option(case_sensitive=False, help="On which wrist.")] = None,
    scenario: Annotated[str, typer.Option(help="Label each whole file with this scenario.")] = "",
    context: Annotated[str, typer.Option(help="Label each whole file with this context.")] = "",
    unlabelled: Annotated[
        bool, typer.Option("--unlabelled", help="The files may hold looks with no label, so are not background.")
    ] = False,
    parquet: Annotated[bool, typer.Option("--parquet", help="Write Parquet, which suits hours of motion.")] = False,
    force: Force = False,
    as_json: Json = False,
    *,
    options: ReadOptions,
) -> None:
    """Turn other devices' files into recordings, in the watch's frame and at its rate."""
    from rich.console import Console

    from companion.recordings.importing import destinations
    from companion.recordings.labels import without_label_files
    from companion.recordings.read import iter_recordings
    from companion.recordings.recording import Span
    from companion.recordings.store import write_recording

    found = []
    with Console(stderr=True).status("Reading") as status:
        for source in without_label_files(files):
            for recording in iter_recordings(source, options):
                found.append((source, recording))
                status.update(f"Reading: {len(found)} so far")
    paths = destinations(found, out, ".parquet" if parquet else ".csv", force)
    for (_, recording), path in zip(found, paths, strict=True):
        recording.person, recording.wrist = person or recording.person, wrist.value if wrist else recording.wrist
        recording.all_looks_labelled &= not unlabelled
        if scenario:
            recording.scenarios = [Span(scenario, 0, recording.duration_s)]
        if context:
            recording.contexts = [Span(context, 0, recording.duration_s)]
        write_recording(recording, path, force)
        report_saved(path, recording, as_json)
