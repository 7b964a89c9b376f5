"""The command line. Each command imports what it needs when it runs, so that --help is quick."""

import json
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from photocontext.core.errors import StudyError
from photocontext.core.folders import recorded_results, workspace
from photocontext.core.processes import keep_freed_memory

if TYPE_CHECKING:
    from photocontext.tools.requests import Request

app = typer.Typer(
    help="A reproducible study of how a photograph and the text around it make meaning together.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

DataFolder = Annotated[Path | None, Option("--data", metavar="DIR", help="The datasets' folder. Default: datasets/.")]
CacheFolder = Annotated[Path | None, Option(metavar="DIR", help="Default: in the user's cache folder.")]
Notebooks = Annotated[list[str] | None, Argument(help="Numbers or names. Default: all.")]
ProfileName = Annotated[str, Option(help="demo, laptop or paper.")]
Images = Annotated[Path | None, Option(metavar="DIR", help="Where image paths start. Default: the file's folder.")]
AsJson = Annotated[bool, Option("--json", help="Print one line of JSON for each row, and nothing else.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the boxes on the photo, as .png, .pdf, .jpg or .svg.")]
Photo = Annotated[Path | None, Argument(metavar="PHOTO", show_default=False)]


class Method(StrEnum):
    """How `check` decides. `auto` is the method that the docs recommend."""

    auto = "auto"
    cosmos = "cosmos"
    best = "best"


@app.command()
def run(
    notebooks: Notebooks = None,
    profile: ProfileName = "demo",
    data: DataFolder = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run's folder. Default: runs/PROFILE/.")] = None,
    cache: CacheFolder = None,
    record: Annotated[bool, Option("--record", help="Also copy the results to data/results/PROFILE/.")] = False,
) -> None:
    """Run the study's notebooks. A stopped run resumes where it was."""
    from photocontext.run import runner
    from photocontext.run.study import Study

    runner.run(Study(profile, data, out, cache), notebooks or [], record, typer.echo)


@app.command()
def prepare(
    notebooks: Notebooks = None, profile: ProfileName = "demo", data: DataFolder = None, cache: CacheFolder = None
) -> None:
    """Fill the cache for a later run. Under torchrun or accelerate launch, the processes share the work."""
    from photocontext.run.prepare import prepare as fill_cache
    from photocontext.run.study import Study

    fill_cache(Study(profile, data, None, cache), notebooks or [], typer.echo)


@app.command()
def benchmark(
    photos: Annotated[
        int, Option(min=64, help="Photos in the memory test. Each takes 45 kB of scratch disk.")
    ] = 200_000,
) -> None:
    """Measure each fast path beside the slow way, on generated data, and print a table."""
    from photocontext.benchmark.table import table

    for line in table(photos):
        typer.echo(line)


@app.command("data")
def list_data(
    data: DataFolder = None,
    download: Annotated[
        str | None, Option(metavar="NAME", help="Show a dataset's terms, then fetch and unpack it.")
    ] = None,
) -> None:
    """Say which datasets are present, which are missing and how to get them."""
    from photocontext.core.profiles import PROFILES, ROLES
    from photocontext.datasets.catalogue import SOURCES

    root = (data or workspace() / "datasets").resolve()
    if download:
        from photocontext.core.processes import show_progress
        from photocontext.datasets import downloads

        show_progress()
        return downloads.download(download, root, typer.echo)
    typer.echo(f"Datasets in {root} (the demo profile needs none):")
    for name, source in SOURCES.items():
        users = [p.name for p in PROFILES.values() if not p.is_demo and any(name in p.sources(r) for r in ROLES)]
        missing = source.missing(root)
        typer.echo(f"{'missing' if missing else 'present'}  {source.title} (for {' and '.join(users)})")
        if missing:
            typer.echo(f"         Lacks {', '.join(missing)}\n         {source.how_to_get}")
            if source.archives:
                typer.echo(f"         Or: photocontext data --download {name}")
    return None


@app.command()
def figures(
    profile: Annotated[str, Option(help="Whose recorded results to draw.")] = "laptop",
    source: Annotated[Path | None, Option("--from", metavar="RUN", help="Draw a run's folder instead.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: figures/PROFILE/ or RUN/figures/.")] = None,
) -> None:
    """Draw figures and tables from stored results, as PNG, PDF and LaTeX."""
    from photocontext.core.profiles import find_profile
    from photocontext.report.figures import write_figures, write_pictures

    find_profile(profile)
    out = out or (source / "figures" if source else workspace() / "figures" / profile)
    written = write_figures(source / "results" if source else recorded_results(profile), out)
    written += write_pictures(source, out) if source else []
    for folder in dict.fromkeys(path.parent for path in written):
        typer.echo(f"Wrote {sum(path.parent == folder for path in written)} files to {folder}")


@app.command()
def check(
    photo: Photo = None,
    caption1: Annotated[str | None, Argument(metavar="CAPTION1", show_default=False)] = None,
    caption2: Annotated[str | None, Argument(metavar="CAPTION2", show_default=False)] = None,
    pairs: Annotated[Path | None, Option(metavar="FILE", help="A table of image, caption1, caption2.")] = None,
    images: Images = None,
    method: Annotated[Method, Option(help="cosmos is the paper's rule. auto is best, our own.")] = Method.auto,
    as_json: AsJson = False,
    plot: Plot = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write one page, most suspicious first.")] = None,
) -> None:
    """Say whether two captions of one photo conflict. It cannot say which of them is true."""
    from photocontext.tools.requests import make_request, read_requests

    if pairs and not (photo or plot):
        requests = read_requests(pairs, ["caption1", "caption2"], images)
    elif photo and caption2 is not None and not (pairs or images):
        requests = [make_request(photo, {"The first caption": caption1, "The second caption": caption2})]
    else:
        raise StudyError("Give either PHOTO CAPTION1 CAPTION2 [--plot FILE], or --pairs FILE [--images DIR].")
    _check_plot(plot, photo)
    if report and (report.suffix.lower() not in {".html", ".htm"} or report.is_dir()):
        raise StudyError(f"--report writes a web page, and {report} is not a name for one. End it in .html.")
    from photocontext.tools import shipped as answers
    from photocontext.tools.answers import write_check_page
    from photocontext.tools.reasons import caveat

    def verdict(answer: dict[str, Any]) -> str:
        return "out of context" if answer["out_of_context"] else "not out of context"

    chosen = (Method.best if method == Method.auto else method).value
    found = _report(
        requests, answers.check(requests, chosen), as_json, lambda _, a: f"{verdict(a)}. {' '.join(a['reasons'])}"
    )
    typer.echo(caveat(chosen), err=as_json)
    if report:
        write_check_page(report, requests, found, caveat(chosen))
    _fail_if_unread(found)
    if plot:
        title = "\n".join([verdict(found[0]).capitalize(), *(textwrap.fill(each, 75) for each in found[0]["reasons"])])
        _draw(plot, requests[0], requests[0].texts, [found[0]["box1"], found[0]["box2"]], title)


@app.command()
def ground(
    photo: Photo = None,
    phrase: Annotated[list[str] | None, Argument(metavar="PHRASE...", show_default=False)] = None,
    phrases: Annotated[Path | None, Option(metavar="FILE", help="A table of image, phrase.")] = None,
    images: Images = None,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """Find the box that each phrase means, as pixel corners x1, y1, x2, y2."""
    from photocontext.tools.requests import make_request, read_requests

    if phrases and not (photo or plot):
        requests = read_requests(phrases, ["phrase"], images)
    elif photo and phrase and not (phrases or images):
        requests = [make_request(photo, {f"Phrase {number}": text}) for number, text in enumerate(phrase, 1)]
    else:
        raise StudyError("Give either PHOTO PHRASE... [--plot FILE], or --phrases FILE [--images DIR].")
    _check_plot(plot, photo)
    from photocontext.tools import shipped as answers

    def in_words(request: "Request", answer: dict[str, Any]) -> str:
        return f"{request.texts[0]!r} is at {answer['box']} (score {answer['score']:.2f})"

    found = _report(requests, answers.ground(requests), as_json, in_words)
    _fail_if_unread(found)
    if plot:
        _draw(plot, requests[0], [each.texts[0] for each in requests], [each["box"] for each in found])


def _report(
    requests: Sequence["Request"],
    answers: Iterable[dict[str, Any]],
    as_json: bool,
    in_words: Callable[["Request", dict[str, Any]], str],
) -> list[dict[str, Any]]:
    """Print each answer as it comes."""
    found = []
    for request, answer in zip(requests, answers, strict=True):
        found.append(answer)
        if as_json:
            typer.echo(json.dumps(answer))
        else:
            typer.echo(f"error: {request.error}" if request.error else f"{request.photo}: {in_words(request, answer)}")
    return found


def _fail_if_unread(found: Sequence[dict[str, Any]]) -> None:
    if errors := sum("error" in answer for answer in found):
        raise StudyError(f"{errors} of {len(found)} rows could not be read. Their lines above say why.")


def _check_plot(plot: Path | None, photo: Path | None) -> None:
    if plot and plot.suffix.lower() not in {".png", ".pdf", ".jpg", ".jpeg", ".svg"}:
        raise StudyError(
            f"{plot} is not a kind of picture that can be written. End its name in .png, .pdf, .jpg or .svg."
        )
    if plot and photo and plot.exists() and plot.samefile(photo):
        raise StudyError("--plot would write over the photo. Give it another name.")


def _draw(path: Path, request: "Request", texts: Sequence[str], pixels_xyxy: list[Any], title: str = "") -> None:
    from photocontext.core.boxes import to_fractions
    from photocontext.core.drawing import grounded_texts, save_picture

    path.parent.mkdir(parents=True, exist_ok=True)
    save_picture(grounded_texts(request.photo, texts, list(to_fractions(pixels_xyxy, *request.size)), title), path)


def main() -> None:
    """Run the command line, giving a user's errors as one message."""
    keep_freed_memory()
    try:
        app()
    except StudyError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error}. Check the path, its permissions and the free space, then run again.")
