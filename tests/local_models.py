"""Small or random local copies of the papers' models, in the formats that their publishers use."""

import pickle
import re
import subprocess
import sys
import warnings

import timm
import torch
from safetensors.torch import load_file

from photocontext.encoders.hub import RESNET50
from photocontext.encoders.mask_rcnn import CONFIG

SAVED_MODEL = """
import sys, tensorflow as tf

class Hashed(tf.Module):
    def __init__(self):
        self.table = tf.Variable(tf.random.stateless_normal((997, 512), (0, 0)))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def __call__(self, texts):
        words = tf.strings.to_hash_bucket_fast(tf.strings.split(tf.strings.lower(texts)), 997)
        return tf.math.l2_normalize(tf.reduce_sum(tf.gather(self.table, words), axis=1), axis=1)

tf.saved_model.save(Hashed(), sys.argv[1])
"""


def write_mask_rcnn(path):
    """Write a zoo-style .pkl whose ResNet is the hub's real one, and whose heads always find a cat."""
    with warnings.catch_warnings(action="ignore"):
        from detectron2 import model_zoo

        torch.manual_seed(0)
        from detectron2.modeling import build_model

        config = model_zoo.get_config(f"{CONFIG}.yaml")
        config.MODEL.DEVICE = "cpu"
        state = build_model(config).state_dict()
    for name, weights in load_file(RESNET50.file()).items():
        name = re.sub(r"^layer(\d)", lambda m: f"{'roi_heads' if m[1] == '4' else 'backbone'}.res{int(m[1]) + 1}", name)
        name = re.sub(r"bn(\d)", r"conv\1.norm", name.replace("downsample.0", "shortcut"))
        name = re.sub(r"^conv1", "backbone.stem.conv1", name.replace("downsample.1", "shortcut.norm"))
        if name in state:
            state[name] = weights
    # The zoo's models read BGR from 0 to 255, less the mean. Fold the difference into the first layer.
    spread = 255 * torch.tensor([0.229, 0.224, 0.225])[:, None, None]
    state["backbone.stem.conv1.weight"] = (state["backbone.stem.conv1.weight"] / spread).flip(1)
    state["roi_heads.box_predictor.cls_score.bias"][15] = 9
    weights = {name: each.numpy() for name, each in state.items()}
    path.write_bytes(pickle.dumps({"model": weights, "__author__": "photocontext's tests"}))


def write_use(folder):
    """Write a SavedModel with the Universal Sentence Encoder's signature."""
    subprocess.run([sys.executable, "-c", SAVED_MODEL, folder], check=True, capture_output=True)


def write_resnet152(path):
    torch.manual_seed(0)
    torch.save(timm.create_model("resnet152").state_dict(), path)
