"""Region features as in COSMOS §4.2: detectron2's ResNet-C4, RoIAlign on res4, then res5 for each box."""

import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from photocontext.core.boxes import WHOLE_IMAGE, Boxes
from photocontext.core.devices import device
from photocontext.encoders.hub import DETR, WEIGHTS, HubModel
from photocontext.encoders.pixels import normalise

GRID = 7  # res5 halves RoIAlign's 14 × 14 output.

# From torchvision's and timm's names for a ResNet's weights to detectron2's, applied in order.
RENAMES = [
    (r"^model\.backbone\.conv_encoder\.model\.", ""),
    (r"^(conv1|bn1)", r"stem.\1"),
    (r"^layer(\d)", lambda match: f"res{int(match[1]) + 1}"),
    (r"\.bn(\d)", r".conv\1.norm"),
    (r"downsample\.0", "shortcut"),
    (r"downsample\.1", "shortcut.norm"),
]


class RegionVectors(ABC):
    """What follows from the res5 map of a box, whichever network made it."""

    size: int

    @abstractmethod
    def _maps(self, photos: Sequence[np.ndarray], boxes: Sequence[Boxes]) -> Tensor:
        """Return the res5 map of every box of every photo, (box, channel, 7, 7)."""

    def __call__(self, photos: Sequence[np.ndarray], boxes: Sequence[Boxes]) -> list[np.ndarray]:
        """Return one vector for each box of each photo, and after them one for the whole image."""
        boxes = [np.concatenate([each, WHOLE_IMAGE]) for each in boxes]
        vectors = self._maps(photos, boxes).mean(dim=(2, 3)).half().cpu()
        return [each.numpy() for each in vectors.split([len(each) for each in boxes])]

    def grids(self, photos: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return each photo's 7 × 7 cells row by row, (49, channel). Their mean is the whole image's vector."""
        return list(self._maps(photos, [WHOLE_IMAGE] * len(photos)).flatten(2).mT.half().cpu().numpy())


@dataclass(frozen=True)
class RegionEncoder(RegionVectors):
    """A frozen ResNet on photos squashed to `size` × `size`. By default, the one that DETR trained to detect."""

    weights: HubModel = DETR
    depth: int = 50
    size: int = 224

    @cached_property
    def _stages(self) -> tuple[nn.Module, nn.Module]:
        with warnings.catch_warnings(action="ignore"):  # detectron2 imports the deprecated pkg_resources.
            from detectron2.modeling.backbone.resnet import BasicStem, ResNet

        stages = ResNet.make_default_stages(self.depth, norm="FrozenBN")  # Strides in the 3 × 3, as in torchvision.
        resnet = ResNet(BasicStem(norm="FrozenBN"), stages)
        weights = {}
        for name, weight in load_file(self.weights.folder() / WEIGHTS).items():
            for old, new in RENAMES:
                name = re.sub(old, new, name)  # type: ignore[call-overload]
            weights[name] = weight
        state = resnet.state_dict()
        state.update({name: weights[name] for name in state})
        resnet.load_state_dict(state)
        resnet.eval().to(device(), memory_format=torch.channels_last)
        return nn.Sequential(resnet.stem, resnet.res2, resnet.res3, resnet.res4), resnet.res5

    @torch.no_grad()
    def _maps(self, photos: Sequence[np.ndarray], boxes: Sequence[Boxes]) -> Tensor:
        up_to_res4, res5 = self._stages
        from detectron2.layers import ROIAlign

        rois = np.concatenate([np.insert(each * self.size, 0, index, axis=1) for index, each in enumerate(boxes)])
        align = ROIAlign(2 * GRID, spatial_scale=1 / 16, sampling_ratio=0, aligned=True)
        regions = align(up_to_res4(normalise(photos)), torch.tensor(rois, dtype=torch.float32, device=device()))
        return res5(regions.contiguous(memory_format=torch.channels_last))
