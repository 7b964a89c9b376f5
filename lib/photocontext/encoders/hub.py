"""Where weights come from: the Hugging Face hub at a pinned revision, a web address, or the user's disk."""

from dataclasses import dataclass
from pathlib import Path

from photocontext.core.errors import StudyError
from photocontext.core.files import file_digest, fingerprint

WEIGHTS = "model.safetensors"


@dataclass(frozen=True)
class HubModel:
    """A model's name and revision."""

    name: str
    revision: str

    def folder(self) -> Path:
        """Return the folder that holds the model, downloading whatever it lacks."""
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import disable_progress_bars

        disable_progress_bars()
        advice = f"Check that huggingface.co can be reached, or set HF_HOME to a cache that holds {self.name}."
        try:
            files = [WEIGHTS, "*.json", "*.txt"]
            folder = Path(snapshot_download(self.name, revision=self.revision, allow_patterns=files))
        except OSError as error:
            raise StudyError(f"The model {self.name} could not be downloaded. {advice}") from error
        if not (folder / WEIGHTS).exists():
            raise StudyError(f"The model {self.name} is only partly downloaded. {advice}")
        return folder

    def file(self) -> Path:
        """Return the file of weights."""
        return self.folder() / WEIGHTS


@dataclass(frozen=True)
class WebFile:
    """A file of weights at an address whose content never changes."""

    url: str

    def file(self) -> Path:
        """Return the file, downloading it if need be."""
        from photocontext.core.folders import default_cache
        from photocontext.datasets.fetching import fetch

        return fetch(self.url, default_cache() / "weights" / fingerprint(self.url) / self.url.rsplit("/", 1)[-1])

    def folder(self) -> Path:
        """Return the folder that holds the file."""
        return self.file().parent


@dataclass(frozen=True)
class LocalModel:
    """A file or a folder of the user's, known by its content, so that the cache notices another in its place."""

    path: str
    digest: str

    @classmethod
    def at(cls, path: Path) -> "LocalModel":
        """Describe what is at a path."""
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        return cls(str(path), fingerprint([file_digest(file) for file in files if file.is_file()]))

    def folder(self) -> Path:
        """Return the folder, or the one that holds the file."""
        return Path(self.path) if Path(self.path).is_dir() else Path(self.path).parent

    def file(self) -> Path:
        """Return the file, or the folder's file of weights."""
        return Path(self.path) / WEIGHTS if Path(self.path).is_dir() else Path(self.path)


type Weights = HubModel | WebFile | LocalModel


BERT = HubModel("google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594")
DEBERTA_ANLI = HubModel("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb")
DEBERTA_LARGE = HubModel(
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli", "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"
)
DEBERTA_SMALL = HubModel("cross-encoder/nli-deberta-v3-small", "fa2804872c3b4bd748f38c0185cc85775361e735")
DETR = HubModel("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b")
RESNET18 = HubModel("timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf")
RESNET50 = HubModel("timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef")
DINOV2 = HubModel("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
MINILM = HubModel("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
SIGLIP = HubModel("google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed")
STSB_ROBERTA = HubModel("cross-encoder/stsb-roberta-base", "d576534b67143e2c70ee9966d7fdbf5835728d13")
