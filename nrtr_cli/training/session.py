"""One invocation of training, from its settings to a model folder."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import msgspec
import torch
from filelock import FileLock, Timeout

from nrtr_cli.config import DETECTOR_PRESET
from nrtr_cli.errors import UsageError
from nrtr_cli.networks.weights import build_network
from nrtr_cli.store.folder import CARD_FILE, DETECTOR, RECOGNIZER, Kind, kind_of, read_config
from nrtr_cli.store.registry import locate_model
from nrtr_cli.store.transfers import file_digest
from nrtr_cli.training.course import Course
from nrtr_cli.training.curves import CURVES_FILE, plot_curves
from nrtr_cli.training.data import open_data
from nrtr_cli.training.detector_course import DetectorCourse
from nrtr_cli.training.learner import Learner
from nrtr_cli.training.loop import METRICS_FILE, Loop, Status
from nrtr_cli.training.processes import Process
from nrtr_cli.training.recipe import Settings, make_recipe
from nrtr_cli.training.recognizer_course import RecognizerCourse
from nrtr_cli.training.shipping import Outcome, ship
from nrtr_cli.training.state import STATE_FILE, Run, read_run, restore_state, save_state
from nrtr_cli.training.workers import drawn_by_workers

# A copy of the starting model, which the result is compared with.
_ORIGINAL = "original"
# The digests of what the run wrote or was told to overwrite, which it may replace unasked.
_SHIPPED = "shipped.json"
_LOCK = "lock"


@dataclass(frozen=True)
class Result:
    run: Run
    course: Course
    finished: bool
    outcome: Outcome | None = None  # only the leading process has one


def run_folder(out: Path) -> Path:
    """Beside the model folder, so that publishing the model does not publish the run."""
    out = out.resolve()
    return out.with_name(f"{out.name}.run")


def _check_free(out: Path, overwrite: bool) -> None:
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file; --out names a folder")
    if overwrite:
        return
    if out.exists() and any(out.iterdir()):
        raise UsageError(f"{out} is not empty; choose another --out, or add --overwrite")
    if (run_folder(out) / STATE_FILE).exists():
        raise UsageError(f"{run_folder(out)} holds a run; add --resume or --overwrite")


def _digests(out: Path) -> dict[str, str]:
    files = (out / name for name in {*RECOGNIZER.files, *DETECTOR.files, CARD_FILE})
    return {file.name: file_digest(file, "sha256") for file in files if file.exists()}


def _mark_replaceable(out: Path) -> None:
    (run_folder(out) / _SHIPPED).write_text(json.dumps(_digests(out)))


def _check_untouched(out: Path) -> None:
    record = run_folder(out) / _SHIPPED
    shipped = json.loads(record.read_bytes()) if record.exists() else {}
    if changed := [name for name, digest in _digests(out).items() if shipped.get(name) != digest]:
        raise UsageError(f"This run did not write {out / changed[0]}; move it, or add --overwrite")


def _course_for(kind: Kind) -> type[Course]:
    return DetectorCourse if kind == DETECTOR else RecognizerCourse


def _worker_feed(run: Run, seed: str) -> Iterable[Any]:
    course = _course_for(kind_of(run.config))
    return course(run, open_data(run.recipe, run.held_names, course.open), seed, sifted=False).feed


def _begin(folder: Path, run: Run, learner: Learner) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / METRICS_FILE).write_text("")
    if run.recipe.start_from:
        source = locate_model(run.recipe.start_from)
        (folder / _ORIGINAL).mkdir(exist_ok=True)
        for name in kind_of(run.config).files:
            shutil.copyfile(source / name, folder / _ORIGINAL / name)
    save_state(folder / STATE_FILE, run, learner.network, learner.optimizers)


def _resumed(state_file: Path, layers: Sequence[Settings]) -> Run:
    run = read_run(state_file)
    recipe = make_recipe(msgspec.to_builtins(run.recipe), *layers)
    for name in ("preset", "start_from", "optimizer", "architecture", "characters"):
        if getattr(recipe, name) != getattr(run.recipe, name):
            raise UsageError(f"A resumed run keeps its {name.replace('start_', '--')}")
    run.recipe = recipe
    return run


def train(
    layers: Sequence[Settings],
    out: Path,
    process: Process,
    report: Callable[[Status], None],
    *,
    resume: bool,
    overwrite: bool,
) -> Result:
    # Wrong usage leaves no folder behind.
    if not resume:
        make_recipe(*layers)
        _check_free(out, overwrite)
    elif not (state_file := run_folder(out) / STATE_FILE).exists():
        raise UsageError(f"No run to resume: {state_file} does not exist")
    with _alone_in(run_folder(out)) if process.leads else nullcontext():
        return _train(layers, out, process, report, resume, overwrite)


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise UsageError(f"Another run is writing {folder}; choose another --out") from error
    try:
        yield
    finally:
        lock.release()


def _train(
    layers: Sequence[Settings],
    out: Path,
    process: Process,
    report: Callable[[Status], None],
    resume: bool,
    overwrite: bool,
) -> Result:
    folder = run_folder(out)
    state_file = folder / STATE_FILE
    if resume:
        run = _resumed(state_file, layers)
        if not overwrite:
            _check_untouched(out)
        course_type = _course_for(kind_of(run.config))
        data, network = (
            open_data(run.recipe, run.held_names, course_type.open),
            build_network(run.config),
        )
    else:
        recipe = make_recipe(*layers)
        start = recipe.start_from and kind_of(read_config(locate_model(recipe.start_from), None))
        kind = start or (DETECTOR if recipe.preset == DETECTOR_PRESET else RECOGNIZER)
        recipe = make_recipe(
            *layers, on_gpu=process.device.type == "cuda", for_detector=kind == DETECTOR
        )
        # Again, since another run may have ended before the lock was taken.
        _check_free(out, overwrite)
        course_type = _course_for(kind)
        data = open_data(recipe, None, course_type.open)
        torch.manual_seed(recipe.seed)
        network, added = course_type.new_network(recipe, data)
        run = Run(recipe, network.config, added)
    run.held_names = data.held_names

    seed = f"{run.recipe.seed}/{run.progress.step}/{process.rank}"
    if (workers := run.recipe.workers) is None:
        # A CPU is better spent drawing and learning in turn; a GPU needs every core to feed it.
        workers = 0 if process.device.type == "cpu" else max(1, process.cores - 1)
    # A GPU learns from crops faster than the cores can sift them.
    course = course_type(run, data, seed, sifted=not workers)
    if process.leads:
        course.load_validation()
    new_classes = bool(run.recipe.start_from and run.added_characters)
    learner = Learner(
        network, course.objective(), run.recipe, process.device, new_classes=new_classes
    )
    if resume:
        restore_state(state_file, network, learner.optimizers)
    elif process.leads:
        _begin(folder, run, learner)
    if overwrite and process.leads:
        _mark_replaceable(out)

    cv2.setNumThreads(1)
    drawing: AbstractContextManager[Iterator[Any]] = nullcontext(iter(course.feed))
    if workers:
        # A copy without its progress, which changes while the run is pickled.
        settings = Run(run.recipe, run.config, held_names=run.held_names)
        drawing = drawn_by_workers(workers, partial(_worker_feed, settings), seed)
    with drawing as batches:
        finished = Loop(run, learner, process, course, folder, report).finish(batches)
    if not process.leads:
        return Result(run, course, finished)
    plot_curves(folder / METRICS_FILE, folder / CURVES_FILE)
    if not finished:
        return Result(run, course, finished)
    original = folder / _ORIGINAL if run.recipe.start_from else None
    outcome = ship(network, course, original, out, folder)
    _mark_replaceable(out)
    return Result(run, course, finished, outcome)
