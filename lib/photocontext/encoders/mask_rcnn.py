"""The paper's own image model: detectron2's Mask R-CNN R50-C4, for both boxes and region features."""

import logging
import pickle
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from photocontext.core.boxes import Boxes
from photocontext.core.devices import roi_device
from photocontext.core.errors import StudyError
from photocontext.encoders.hub import WebFile, Weights, optional_imports
from photocontext.encoders.regions import RegionVectors

CONFIG = "COCO-InstanceSegmentation/mask_rcnn_R_50_C4_3x"
ZOO = WebFile(f"https://dl.fbaipublicfiles.com/detectron2/{CONFIG}/137849525/model_final_4ce675.pkl")


def _detectron2() -> Any:
    advice = "Mask R-CNN needs detectron2, which is not on PyPI. `make env` installs it: see docs/installing.md."
    with optional_imports(advice):
        import detectron2.checkpoint
        import detectron2.data
        import detectron2.model_zoo
        import detectron2.modeling
        import detectron2.structures

    return detectron2


@cache
def _load(path: Path, proposals: int) -> Any:
    """Build the zoo's configuration as it stands, less the masks, which nothing reads."""
    detectron2 = _detectron2()
    # One lists the unused mask weights, and the other prints a harmless traceback at its first file.
    for name in ("fvcore.common.checkpoint", "iopath.common.file_io"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    config = detectron2.model_zoo.get_config(f"{CONFIG}.yaml")
    config.merge_from_list(["MODEL.DEVICE", str(roi_device()), "MODEL.MASK_ON", False])
    config.MODEL.RPN.POST_NMS_TOPK_TEST = proposals
    model = detectron2.modeling.build_model(config).eval()
    for weights in model.parameters():
        weights.data.fill_(torch.nan)  # The loader only warns of what a file lacks, so see what it leaves.
    try:
        detectron2.checkpoint.DetectionCheckpointer(model).load(str(path))
    except (pickle.UnpicklingError, EOFError, RuntimeError, KeyError, AttributeError) as error:
        raise StudyError(f"{path} is not a detectron2 checkpoint ({error}). Download {ZOO.url} again.") from None
    if unset := [name for name, weights in model.named_parameters() if weights.isnan().any()]:
        raise StudyError(f"{path} is not {CONFIG}: it has no {unset[0]} that fits. Download {ZOO.url}.")
    return model


@dataclass(frozen=True)
class _MaskRcnn:
    """Photos keep their shape, with the shorter side at `size`. The defaults are those of the zoo's configuration."""

    weights: Weights = ZOO
    size: int = 800
    proposals: int = 1000
    keeps_shape: ClassVar[bool] = True
    library: ClassVar = staticmethod(_detectron2)

    @property
    def _model(self) -> Any:
        return _load(self.weights.file(), self.proposals)

    @staticmethod
    def _input(photo: np.ndarray) -> list[dict[str, Tensor]]:
        """Return BGR from 0 to 255, from which the model takes its own mean. One photo, since padding changes a map."""
        return [{"image": torch.from_numpy(photo[::-1].astype(np.float32))}]


@dataclass(frozen=True)
class MaskRcnnDetector(_MaskRcnn):
    """Its boxes."""

    @property
    def class_names(self) -> dict[int, str]:
        """The COCO category behind each class number."""
        return dict(enumerate(self.library().data.MetadataCatalog.get("coco_2017_val").thing_classes))

    @torch.no_grad()
    def __call__(self, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return each photo's detections as rows of x1, y1, x2, y2, confidence, class. There may be none."""
        model, rows = self._model, []
        for photo in photos:
            with warnings.catch_warnings(action="ignore"):  # It calls torch.meshgrid in the old way.
                found = model(self._input(photo))[0]["instances"].to("cpu")
            boxes = found.pred_boxes.tensor / torch.tensor(photo.shape[:0:-1] * 2)
            rows.append(torch.column_stack([boxes, found.scores.float(), found.pred_classes]).numpy())
        return rows


@dataclass(frozen=True)
class MaskRcnnRegions(_MaskRcnn, RegionVectors):
    """Its own RoIAlign and res5, on any boxes."""

    @torch.no_grad()
    def _maps(self, photos: Sequence[np.ndarray], boxes: Sequence[Boxes]) -> Tensor:
        model, maps = self._model, []
        for photo, each in zip(photos, boxes, strict=True):
            res4 = model.backbone(model.preprocess_image(self._input(photo)).tensor)["res4"]
            corners = torch.tensor(each * (photo.shape[:0:-1] * 2), dtype=torch.float32, device=roi_device())
            maps.append(
                model.roi_heads.res5(model.roi_heads.pooler([res4], [self.library().structures.Boxes(corners)]))
            )
        return torch.cat(maps)
