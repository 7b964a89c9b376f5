"""The papers' own encoders, on local copies. Their published weights are out of a test's reach."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
from safetensors.torch import load_file
from skimage import data

from photocontext.core.cache import Cache
from photocontext.core.errors import StudyError
from photocontext.core.profiles import PaperModels
from photocontext.encoders.features import Features
from photocontext.encoders.hub import MINILM, RESNET50, HubModel, LocalModel, WebFile
from photocontext.encoders.images import ImageEncoder
from photocontext.encoders.mask_rcnn import MaskRcnnDetector, MaskRcnnRegions
from photocontext.encoders.pixels import View
from photocontext.encoders.sentences import CosineSimilarity, UniversalEncoder
from photocontext.encoders.standard import Encoders, absent_vectors, fetch_weights, papers_encoders
from photocontext.run.settings import read_settings
from photocontext.run.study import Study

PIXELS = data.chelsea()[::2, ::2].transpose(2, 0, 1).copy()  # 150 × 226, and far from grey
NORMALISE = torchvision.transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


def torchvisions_resnet():
    resnet = torchvision.models.resnet50().eval().requires_grad_(False)
    resnet.load_state_dict(load_file(RESNET50.file()))
    return resnet


def test_mask_rcnns_regions_agree_with_torchvision_in_channel_order_and_scale(local_weights):
    resnet = torchvisions_resnet()
    for block in (resnet.layer2[0], resnet.layer3[0], resnet.layer4[0]):  # The zoo's stride is in the 1 × 1.
        block.conv1.stride, block.conv2.stride = (2, 2), (1, 1)
    res4 = torch.nn.Sequential(*list(resnet.children())[:7])(NORMALISE(torch.tensor(PIXELS)[None] / 255))
    corners = torch.tensor([[56.5, 15, 113, 150], [0, 0, 226, 150]])
    expected = resnet.layer4(torchvision.ops.roi_align(res4, [corners], 14, 1 / 16, 0, True)).mean(dim=(2, 3)).numpy()

    encoder, box = MaskRcnnRegions(LocalModel.at(local_weights / "model_final.pkl")), np.array([[0.25, 0.1, 0.5, 1]])
    ours, in_bgr = encoder([PIXELS, PIXELS[::-1]], [box.astype(np.float32)] * 2)
    np.testing.assert_allclose(ours, expected, rtol=2e-3, atol=1e-3)
    assert np.abs(in_bgr - expected).max() > 0.1


def test_mask_rcnn_loads_by_address_and_gives_boxes_in_fractions(
    local_weights, server, make_photo, tmp_path, monkeypatch
):
    monkeypatch.setenv("PHOTOCONTEXT_CACHE", str(tmp_path))
    server.files["/zoo/model.pkl?dl=1"] = (local_weights / "model_final.pkl").read_bytes()
    detector = MaskRcnnDetector(WebFile(f"{server.url}/zoo/model.pkl?dl=1"), size=64, proposals=3)
    (found,) = Features(Cache(tmp_path)).detections(detector, [make_photo("wide.jpg", (90, 30))])
    assert {detector.class_names[number] for number in found.classes} == {"cat"}
    assert 0 <= found.boxes.min() < found.boxes.max() <= 1
    assert server.asked == ["/zoo/model.pkl?dl=1"]
    assert detector.weights.file().name == "model.pkl"


def test_a_checkpoint_of_another_model_is_refused(tmp_path):
    other = {"model": {"backbone.stem.conv1.weight": np.zeros((64, 3, 7, 7), np.float32)}, "__author__": "tests"}
    for name, content, message in (
        ("other.pkl", pickle.dumps(other), "it has no"),
        ("cut.pkl", b"", "not a detectron2"),
    ):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(StudyError, match=message):
            MaskRcnnDetector(LocalModel.at(tmp_path / name))([PIXELS])


def test_a_view_of_a_wide_photo_moves_its_box_with_its_pixels():
    pixels = np.zeros((3, 40, 100), np.uint8)
    pixels[:, 10:30, 10:30] = 255
    for seed in range(4):
        seen, (box,) = View(rotation=True).apply(pixels, np.array([[0.1, 0.25, 0.3, 0.75]], np.float32), seed)
        rows, columns = np.nonzero(seen[0] > 127)
        assert box * (100, 40, 100, 40) == pytest.approx(
            [columns.min(), rows.min(), columns.max(), rows.max()], abs=2.5
        )


def test_the_image_vector_agrees_with_torchvision():
    resnet = torchvisions_resnet()
    resnet.fc = torch.nn.Identity()
    expected = resnet(NORMALISE(torch.tensor(PIXELS)[None] / 255))
    np.testing.assert_allclose(ImageEncoder()([PIXELS])[0], expected, rtol=2e-3, atol=1e-3)
    with pytest.raises(StudyError, match="is not torchvision's or timm's ResNet-152"):
        ImageEncoder(depth=152)([PIXELS])


def test_tensorflow_is_imported_only_for_use_sees_no_gpu_and_downloads_into_our_cache(local_weights, tmp_path):
    code = f"""
import sys; from pathlib import Path; import numpy as np
from photocontext.encoders import hub, standard
standard.Encoders().sentences(["warm"])
encoder = standard.UniversalEncoder(hub.LocalModel.at(Path({str(local_weights / "use")!r})))
assert "tensorflow" not in sys.modules
import tensorflow as tf
hidden, hide = [], tf.config.set_visible_devices
tf.config.set_visible_devices = lambda *arguments: (hidden.append(arguments), hide(*arguments))
ours = np.concatenate(encoder(["a cat", "two dogs"]))
assert hidden == [([], "GPU")]
np.testing.assert_allclose(ours, tf.saved_model.load(encoder.weights.path)(["a cat", "two dogs"]), atol=1e-3)
from tensorflow_hub import resolver
print(resolver.tfhub_cache_dir(use_temp=True))
"""
    environment = {name: value for name, value in os.environ.items() if name != "TFHUB_CACHE_DIR"}
    environment["PHOTOCONTEXT_CACHE"] = str(tmp_path)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    assert Path(done.stdout.strip()).is_relative_to(tmp_path / "weights")


def test_each_missing_library_is_named_once_with_the_next_step_before_any_work(tmp_path, monkeypatch):
    for name in ("detectron2", "detectron2.checkpoint", "tensorflow"):
        monkeypatch.setitem(sys.modules, name, None)
    local = LocalModel.at(tmp_path)
    encoders = Encoders(MaskRcnnDetector(local), MaskRcnnRegions(local), sentences=UniversalEncoder(local))
    with pytest.raises(StudyError) as error:
        fetch_weights(encoders, ["detector", "regions", "sentences"])
    first, second = str(error.value).splitlines()
    assert "needs detectron2, which is not on PyPI. `make env` installs it" in first
    assert "needs TensorFlow. Install the `paper` extra" in second
    for use in (lambda: encoders.regions.grids([PIXELS]), lambda: encoders.sentences(["a cat"])):
        with pytest.raises(StudyError, match=r"docs/installing\.md"):
            use()


@pytest.mark.parametrize("inside", ["", "unpacked"])
def test_of_an_archives_word_vectors_those_that_cosmos_read_are_taken(tmp_path, inside):
    said = absent_vectors(papers_encoders(PaperModels(), tmp_path), ["words", "subwords"])
    assert "glove.6B.300d.txt" in said[0]
    assert "wiki.en.vec" in said[1]
    names = {
        "glove": [f"glove.6B.{dim}d.txt" for dim in (50, 100, 200, 300)],
        "fasttext": ["wiki.en.bin", "wiki.en.vec"],
    }
    for folder, files in names.items():
        (tmp_path / folder / inside).mkdir(parents=True)
        for name in files:
            (tmp_path / folder / inside / name).write_text(name)
    found = papers_encoders(PaperModels(), tmp_path)
    assert (Path(found.words.path).name, Path(found.subwords.path).name) == ("glove.6B.300d.txt", "wiki.en.vec")


def test_several_other_files_of_word_vectors_are_refused_with_the_name_of_the_right_one(tmp_path):
    (tmp_path / "glove").mkdir()
    for name in ("a.txt", "b.txt"):
        (tmp_path / "glove" / name).write_text("cat 1 2\n")
    with pytest.raises(StudyError, match=r"holds 2 files of word vectors. Add glove.6B.300d.txt"):
        papers_encoders(PaperModels(), tmp_path)


def test_sberts_similarity_is_a_cosine():
    same, near, far = CosineSimilarity(MINILM)([("a cat", "a cat"), ("a cat", "a kitten"), ("a cat", "tax law")])
    assert same == pytest.approx(1, abs=1e-3)
    assert 1 > near > 0.6 > 0.3 > far


def test_paper_takes_public_names_local_files_or_stand_ins_and_says_which(tmp_path):
    study = Study("paper", tmp_path)
    assert study.encoders.images == ImageEncoder(HubModel("timm/resnet152.tv_in1k", "main"), 152)
    assert study.label == "Stand-in models: spaCy vectors for GloVe, gensim vectors for fastText."
    (tmp_path / "g.txt").write_text("cat 1 2\n")
    (tmp_path / "settings.toml").write_text(
        '[weights]\nglove = "g.txt"\nuse = "stand-in"\n[cosmos.schedule]\nmax_epochs = 2'
    )
    study = Study("paper", tmp_path)
    assert study.label == "Run with a settings.toml. Stand-in models: MiniLM for USE, gensim vectors for fastText."
    assert (study.profile.cosmos.schedule.max_epochs, study.profile.cosmos.schedule.batch_size) == (2, 64)
    assert Study("laptop", tmp_path).profile.cosmos.schedule.max_epochs == 20
    (tmp_path / "settings.toml").write_text('[weights]\nmask_rcnn = "lost.pkl"')
    with pytest.raises(StudyError, match=r"lost.pkl, where there is nothing. Get it from https://dl.fbai"):
        _ = Study("paper", tmp_path).encoders


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[cosmos]\nseed = 1", "cosmos.seed is not a setting. Choose from seeds"),
        ("[cosmos]\nseeds = 1", "must be a list of whole numbers"),
        ("[captioning.schedule]\nmax_epochs = 0", "captioning.schedule.max_epochs is 0, but must be a whole number, 1"),
        ("weights = 'x'", "must be a table"),
        ("[weights]\nuse = x", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(StudyError, match=message):
        read_settings(tmp_path)
