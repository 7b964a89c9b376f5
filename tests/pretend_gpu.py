"""A GPU for machines that have none. It cannot show a kernel's own faults, CUDA's autocast rules or NCCL."""

import os
import weakref
from contextlib import contextmanager
from unittest.mock import patch

import torch
from accelerate.state import AcceleratorState
from torch.utils._pytree import tree_leaves

CPU, GPU = torch.device("cpu"), torch.device("cuda", 0)
MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "_parse_to"}


def tensors(things):
    return [each for each in tree_leaves(things) if isinstance(each, torch.Tensor)]


class PretendGpu(torch.overrides.TorchFunctionMode):
    """Computes on the CPU, remembers which storages are "on the GPU", and refuses what CUDA would."""

    def __init__(self):
        super().__init__()
        self.held = weakref.WeakSet()

    def has(self, tensor):
        return tensor.untyped_storage() in self.held

    def put(self, found, there=True):
        self.held.update(each.untyped_storage() for each in tensors(found) if there)
        return found

    def move(self, tensor, *args, copy=False, **kwargs):
        target, dtype, _, layout = torch._C._nn._parse_to(*args, **kwargs)
        if target and target.type == "meta":
            return tensor.to(*args, **kwargs)
        there = self.has(args[0]) if tensors(args[:1]) else target.type == "cuda" if target else self.has(tensor)
        copy, layout = copy or there != self.has(tensor), layout or torch.preserve_format
        return self.put(tensor.to(dtype or tensor.dtype, copy=copy, memory_format=layout), there)

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        given = tensors((args, kwargs))
        there = any(map(self.has, given))
        if name in MAY_MIX:
            return function(*args, **kwargs)
        if there and name == "__get__" and (what := getattr(function.__self__, "__name__", "")) in {"device", "is_cpu"}:
            return GPU if what == "device" else False
        if there and name in {"numpy", "__array__"}:
            raise TypeError("can't convert a cuda:0 tensor to numpy")
        if name in {"to", "cpu"}:
            return self.move(*args, **kwargs) if name == "to" else self.move(args[0], CPU)
        if (asked := kwargs.get("device")) is not None:
            there = torch.device(asked).type == "cuda"
            return self.put(function(*args, **kwargs | {"device": CPU if there else asked}), there)
        if name in {"__getitem__", "__setitem__"}:  # A GPU's tensor may take the CPU's indices, but not the reverse.
            there, index = self.has(args[0]), [each for each in tensors(args[1]) if each.dim()]
            values = [each for each in tensors(args[2:]) if each.dim() and index]
            mixed = any(self.has(each) != there for each in values + index * (not there))
        else:
            mixed = there and any(each.dim() and not self.has(each) for each in given)
        if mixed:
            raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
        return self.put(function(*args, **kwargs), there)


@contextmanager
def pretend_gpu():
    """Make `device()` say cuda:0 and `mixed_precision()` bf16. The CPU's autocast stands in for CUDA's."""
    start = torch.autocast.__init__
    AcceleratorState._reset_state(True)
    try:
        with (
            patch.dict(os.environ, ACCELERATE_TORCH_DEVICE="cuda:0"),
            patch("photocontext.core.processes.chosen_device", return_value="cuda"),
            patch("photocontext.core.devices._trained_on", set()),
            patch.object(torch.autocast, "__init__", lambda self, device_type, *a, **k: start(self, "cpu", *a, **k)),
            patch("torch.cuda.is_bf16_supported", return_value=True),
            PretendGpu(),
        ):
            yield
    finally:
        AcceleratorState._reset_state(True)
