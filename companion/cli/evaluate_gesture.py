"""`companion evaluate gesture`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from companion.cli import fold_models
from companion.cli.app import evaluate
from companion.cli.options import (
    Folds,
    FoldSeed,
    Output,
    Recordings,
    as_typed,
    check_folds,
    save_report,
    with_read_options,
)
from companion.cli.terminal import print_evaluation, print_json, tell, tell_cautions
from companion.recordings.options import ReadOptions


@evaluate.command("gesture")
@with_read_options
def evaluate_gesture(
    paths: Recordings,
    model: Annotated[Path | None, typer.Option(help="From `train gesture`. Default: the built-in gestures.")] = None,
    folds: Folds = None,
    sensitivity: Annotated[int, typer.Option(min=0, max=100, help="With --folds: as for `train gesture`.")] = 50,
    seed: FoldSeed = 0,
    fold_folder: fold_models.SaveFolds = None,
    *,
    output: Output,
    options: ReadOptions,
) -> None:
    """Count the gestures caught, those taken for another, and false alarms, on labelled recordings."""
    from companion.evaluation.answers import Question, Validation
    from companion.evaluation.gesture import Assessment
    from companion.evaluation.overlap import training_overlap
    from companion.models import Model, read_model
    from companion.parts.gesture.detect import BUILT_IN
    from companion.parts.gesture.table import gesture_names
    from companion.recordings.read import read_recordings
    from companion.recordings.spellings import with_gestures_spelled_alike
    from shared_spec.model_file import GESTURE

    recipe = [f"--sensitivity={sensitivity}"] * (sensitivity != 50) + [f"--seed={seed}"] * bool(seed)
    check_folds(bool(folds), model, recipe)
    fold_models.check_fold_folder(fold_folder, bool(folds), output.force)
    report = output.report_path("gesture")
    loaded = read_model(model, GESTURE) if model else Model({})
    recordings = read_recordings(paths, options)
    about: dict[str, Any] = {"model": str(model or "built-in")}
    if folds:
        from companion.training.gesture import GestureLearner, assign_folds

        fold_of = assign_folds(recordings, folds)
        learner = GestureLearner(seed=seed, sensitivity=sensitivity, on_step=tell)
        table_for = learner.fit_folds(recordings, fold_of)
        if fold_folder:
            tables = fold_models.by_person(recordings, fold_of, table_for)
            fold_models.save_folds(fold_folder, GESTURE, tables, recordings, {})
        assessment = Assessment(recordings, table_for)
        validation = Validation(len(set(fold_of.values())), recipe)
        title = str(validation)
        about = {"model": "cross-validated", "folds": fold_of}
    else:
        known = gesture_names(loaded.tables[GESTURE]) if model else BUILT_IN
        recordings = with_gestures_spelled_alike(recordings, known)
        assessment = Assessment(recordings, lambda _: loaded.tables.get(GESTURE), () if model else BUILT_IN)
        validation, title = None, model.name if model else "The built-in gestures"
    overlap = training_overlap(recordings, loaded.notes.get("gesture", {}))
    answer = assessment.answer(Question(paths, model, validation, overlap, as_typed(options)))
    tell_cautions(answer)
    if output.as_json:
        print_json(about | assessment.as_json() | answer.as_json())
    else:
        print_evaluation(answer, f"{title}.", [assessment.table()], assessment.mistakes())
    if report:
        from companion.evaluation.gesture.report import build_report

        save_report(build_report(assessment, title, answer), report)
