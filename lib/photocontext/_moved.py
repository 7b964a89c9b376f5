"""Released names, and where each now lives. An old name still works, and warns with its new one.

To move or rename something that has been released, add a line to MOVED.
"""

import importlib
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# All below `photocontext`. A name follows its module unless it has a line of its own, with a colon.
MOVED = {
    "benchmark.captioning": "benchmark.measures",
    "benchmark.cosmos": "benchmark.measures",
    "benchmark.timing": "benchmark.measures",
    "boxes": "core.boxes",
    "cache": "core.cache",
    "captioning.decoding": "captioning.writer",
    "captioning.lab": "run.caption_lab",
    "captioning.rating_analysis": "collect.rating_analysis",
    "captioning.rating_form": "collect.forms",
    "captioning.ratings": "collect.ratings",
    "captioning.vocabulary": "captioning.examples",
    "corpus": "collect",
    "corpus.captions": "collect.captions",
    "corpus.dumps": "collect.dumps",
    "corpus.folder": "collect.corpus",
    "corpus.labelling": "collect.corpus",
    "corpus.news": "collect.news",
    "corpus.pages": "collect.pages",
    "cosmos.answers": "tools.shipped",
    "cosmos.audit": "checker.audit",
    "cosmos.best": "grounder.model",
    "cosmos.built_pairs": "checker.pairs",
    "cosmos.checker": "checker.model",
    "cosmos.checkpoints": "tools.shipped",
    "cosmos.corpus": "cosmos.batches",
    "cosmos.cues": "grounder.cues",
    "cosmos.evidence": "checker.evidence",
    "cosmos.heatmaps": "cosmos.boxless",
    "cosmos.lab": "run.cosmos_lab",
    "cosmos.places": "grounder.cues",
    "cosmos.proposals": "grounder.cues",
    "cosmos.protocol": "checker.pairs",
    "cosmos.reasons": "tools.reasons",
    "cosmos.rivals": "cosmos.boxless",
    "datasets.collages": "datasets.demo.collages",
    "datasets.demo": "datasets.demo.world",
    "datasets.demo_posts": "datasets.demo.posts",
    "datasets.demo_sources": "datasets.demo.sources",
    "datasets.flickr8k": "datasets.flickr",
    "datasets.flickr_entities": "datasets.flickr",
    "datasets.requests": "tools.requests",
    "datasets.stories": "datasets.demo.stories",
    "devices": "core.devices",
    "encoders.entailment": "encoders.sentences",
    "encoders.joint": "encoders.images",
    "encoders.patches": "encoders.images",
    "encoders.published": "encoders.standard",
    "encoders.topics": "encoders.subjects",
    "encoders.universal": "encoders.sentences",
    "encoders.wordpieces": "encoders.words",
    "entities": "encoders.entities",
    "errors": "core.errors",
    "features": "encoders.features",
    "files": "core.files",
    "folders": "core.folders",
    "forms": "collect.forms",
    "memory": "core.processes",
    "photos": "core.photos",
    "plan": "run.plan",
    "prepare": "run.runner",
    "processes": "core.processes",
    "profiles": "core.profiles",
    "progress": "core.processes",
    "provenance": "run.provenance",
    "report.audit_chart": "report.curves",
    "report.check_page": "tools.answers",
    "report.headline": "report.claims",
    "report.pages": "core.pages",
    "report.posts": "report.pictures",
    "results": "core.statistics",
    "runner": "run.runner",
    "settings": "run.study",
    "stored": "core.results",
    "study": "run.study",
    "training": "core.training",
    "corpus.labelling:ANSWERS": "collect.forms:ANSWERS",
    "corpus.labelling:QUESTION": "collect.forms:QUESTION",
    "corpus.labelling:labelling_form": "collect.forms:labelling_form",
    "cosmos.corpus:Corpus": "cosmos.batches:EncodedCorpus",
    "cosmos.lab:Lab": "run.cosmos_lab:CosmosLab",
    "encoders.regions:RENAMES": "_moved:RENAMES",
    "provenance:CAPTIONING": "_moved:CAPTIONING",
    "provenance:SHARED": "_moved:SHARED",
    "report.audit_chart:COLOURS": "report.curves:AUDIT_COLOURS",
    "report.charts:METRIC_NAMES": "report.style:METRIC_NAMES",
    "report.claims:claims": "report.claims:claims_table",
    "report.headline:headline": "report.claims:headline_table",
    "report.pictures:COLOURS": "core.drawing:COLOURS",
    "report.pictures:DASHES": "core.drawing:DASHES",
    "report.pictures:draw_photo": "core.drawing:draw_photo",
    "report.pictures:grounded_texts": "core.drawing:grounded_texts",
    "report.pictures:save_picture": "core.drawing:save_picture",
    "report.style:BLUE": "core.drawing:BLUE",
    "report.style:GREEN": "core.drawing:GREEN",
    "report.style:GREY": "core.drawing:GREY",
    "report.style:ORANGE": "core.drawing:ORANGE",
    "report.style:PURPLE": "core.drawing:PURPLE",
    "report.style:SKY": "core.drawing:SKY",
    "report.style:VERMILION": "core.drawing:VERMILION",
    "report.style:use_style": "core.drawing:use_style",
    "tools.reasons:RECORDED": "tools.answers:RECORDED",
    "tools.reasons:caveat": "tools.answers:caveat",
    "report.run_page:MATHS": "report.notebook_page:MATHS",
    "report.tables:NOT_SEEN": "report.verdicts:NOT_SEEN",
    "report.tables:SEEN": "report.verdicts:SEEN",
    "report.tables:latex": "report.tex:latex",
    "report.tables:orderings": "report.verdicts:orderings",
    "report.tables:verdict": "report.verdicts:verdict",
    "settings:FILE": "core.profiles:SETTINGS_FILE",
    "settings:STAND_IN": "core.profiles:STAND_IN",
    "settings:Weights": "core.profiles:PaperModels",
}
OLD_MODULES = {f"photocontext.{old.partition(':')[0]}" for old in MOVED}


# Nothing reads these: `run.plan` says which encoders each table depends on.
CAPTIONING, SHARED = {"images", "word_pieces", "captioner"}, {"tagger", "words", "entities", "training"}

# From torchvision's and timm's names for a ResNet's weights to detectron2's, applied in order. Only tests read it.
RENAMES = [
    (r"^model\.backbone\.conv_encoder\.model\.", ""),
    (r"^(conv1|bn1)", r"stem.\1"),
    (r"^layer(\d)", lambda match: f"res{int(match[1]) + 1}"),
    (r"\.bn(\d)", r".conv\1.norm"),
    (r"downsample\.0", "shortcut"),
    (r"downsample\.1", "shortcut.norm"),
]

# The released notebooks ask for these whether or not their data gave any. Every other unknown name is refused.
MAY_BE_ABSENT = re.compile(
    r"spice|stored_boxes_found|context_accuracy|same_box|text alone"
    r"|(image-only|text-only|contextual( from scratch)?|(text-only )?pointer-generator)"
    r"(, shuffled (photos|paragraphs))?"
)


def _present(names: Iterable[str], known: Iterable[str]) -> list[str]:
    return [name for name in names if name in set(known) or not MAY_BE_ABSENT.fullmatch(name)]


def _summarise(new: Callable[..., Any]) -> Callable[..., Any]:
    return lambda outcomes, metrics: new(outcomes, _present(metrics, outcomes))


def _differences(new: Callable[..., Any]) -> Callable[..., Any]:
    def differences(outcomes: Any, pairs: Iterable[tuple[str, str]], metrics: Sequence[str]) -> Any:
        pairs = [pair for pair in pairs if len(_present(pair, outcomes.variant.unique())) == 2]
        return new(outcomes, pairs, _present(metrics, outcomes))

    return differences


# Old names that are not quite their new ones.
ADAPTED: dict[str, Callable[[Any], Any]] = {
    "photocontext.cosmos.answers.check": lambda new: lambda requests, method="cosmos": new(requests, method),
    "photocontext.results.differences": _differences,
    "photocontext.results.summarise": _summarise,
}


def _today(old: ModuleType, name: str) -> tuple[ModuleType, str] | None:
    """Return the module that now holds an old module's name, and what it is called there."""
    key = old.__name__.removeprefix("photocontext.")
    if name.startswith("__") or not (new := MOVED.get(f"{key}:{name}") or MOVED.get(key)):
        return None
    place, _, renamed = new.partition(":")
    module = importlib.import_module(f"photocontext.{place}")
    # An old submodule is left to the import system, since its namesake in the new folder may hold less.
    is_submodule = f"{old.__name__}.{name}" in OLD_MODULES
    return (module, renamed or name) if hasattr(module, renamed or name) and not is_submodule else None


class _OldModule(ModuleType):
    """Reads and sets each name that has left it in its new place."""

    def _follow(self, name: str) -> tuple[ModuleType, str] | None:
        if found := _today(self, name):
            message = f"{self.__name__}.{name} is now {found[0].__name__}.{found[1]}"
            warnings.warn(message, DeprecationWarning, stacklevel=3)
        return found

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [each for each in dir(self) if not each.startswith("_")]
        if found := self._follow(name):
            return ADAPTED.get(f"{self.__name__}.{name}", lambda same: same)(getattr(*found))
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self) and not isinstance(value, ModuleType) and (found := self._follow(name)):
            setattr(*found, value)
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        key = self.__name__.removeprefix("photocontext.")
        followed = dir(importlib.import_module(f"photocontext.{MOVED[key]}")) if key in MOVED else []
        return sorted({*vars(self), *followed, *(old.split(":")[1] for old in MOVED if old.startswith(f"{key}:"))})


class _Loader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _OldModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """Find an old module: its file if it still has one, and otherwise nothing but its names."""
        if name not in OLD_MODULES:
            return None
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin):
            spec = ModuleSpec(name, None, is_package=any(old.startswith(f"{name}.") for old in OLD_MODULES))
        spec.loader = _Loader(name, spec.origin or "")
        return spec


def install() -> None:
    """Make the old names importable."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
