"""The pretrained models that the study uses, each pinned to one revision on the Hugging Face hub."""

from dataclasses import dataclass
from pathlib import Path

from photocontext.errors import StudyError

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


BERT = HubModel("google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594")
DEBERTA_ANLI = HubModel("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb")
DETR = HubModel("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b")
RESNET18 = HubModel("timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf")
RESNET50 = HubModel("timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef")
DINOV2 = HubModel("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
MINILM = HubModel("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
STSB_ROBERTA = HubModel("cross-encoder/stsb-roberta-base", "d576534b67143e2c70ee9966d7fdbf5835728d13")
