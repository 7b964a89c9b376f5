"""The `paper` profile, shrunk: on the demo world with local copies of the papers' models, and on one's own corpus."""

import json
import os
import shutil
import socket
import subprocess
import sys

from photocontext.collect import news
from photocontext.collect.corpus import Labels
from photocontext.collect.pages import read_pages
from photocontext.core.results import load_tables
from photocontext.datasets.demo import sources as demo_sources
from photocontext.datasets.demo.people import write_people
from photocontext.datasets.demo.posts import write_posts
from photocontext.datasets.demo.world import write_world
from photocontext.encoders.hub import MINILM
from photocontext.run.plan import NOTEBOOKS

SMALL = """
[cosmos]
seeds = [0]
augmented_views = 1
schedule = {max_epochs = 1, batch_size = 8}
[captioning]
seeds = [0]
layers = {words = 8, encoder = 8, decoder = 8, attention = 8, dense = 8}
schedule = {max_epochs = 1, batch_size = 64}
min_count = 1
curve = [20, 30]
sample = 2
picker_posts = 12
"""


def photocontext(folder, command, *arguments, launcher=(), status=0, **environment):
    places = ["--profile", "paper", "--data", folder / "data", "--cache", folder / "cache"]
    places += ["--out", folder / "out"] * (command == "run")
    command = [sys.executable, *launcher, "-m", "photocontext", command, *arguments, *places]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def write_settings(folder, **weights):
    lines = [f"{name} = {json.dumps(value, default=str)}" for name, value in weights.items()]
    (folder / "data" / "settings.toml").write_text("\n".join(["[weights]", *lines, SMALL]))


def test_every_notebook_runs_with_the_papers_encoders(tmp_path, local_weights):
    write_world(tmp_path / "data", photos={"train": 20, "val": 4, "test": 4})
    write_posts(tmp_path / "data", photos={"train": 41, "dev": 6, "test": 4})
    write_people(tmp_path / "data")
    shutil.copytree(
        tmp_path / "data/people/Flicker8k_Dataset", tmp_path / "data/flickr8k/Flicker8k_Dataset", dirs_exist_ok=True
    )
    for listed in (tmp_path / "data/people").glob("*.txt"):
        with (tmp_path / "data/flickr8k" / listed.name).open("a") as file:
            file.write("\n" + listed.read_text())
    (tmp_path / "data/glove.txt").write_text("cat 1 0 0\ncup 0 1 0\nthe 0 0 1\n")
    (tmp_path / "data/crawl.vec").write_text("2 3\ncat 1 0 0\nthe 0 0 1\n")
    local = {"mask_rcnn": "model_final.pkl", "use": "use", "resnet152": "resnet152.pth"}
    local = {name: local_weights / file for name, file in local.items()} | {"sbert": MINILM.folder()}
    write_settings(tmp_path, **local, glove="glove.txt", fasttext="crawl.vec", mask_rcnn_size=64, mask_rcnn_proposals=2)
    photocontext(tmp_path, "run")
    tables = load_tables(tmp_path / "out/results")
    assert set(tables) == {name for notebook in NOTEBOOKS for name in notebook.tables}
    assert not [name for name, table in tables.items() if "Stand-in models" in table.about["label"]]
    assert tables["cosmos_matching"].about["encoders"]["regions"]["weights"]["path"].endswith("model_final.pkl")
    assert tables["captioning_table1"].about["encoders"]["images"]["depth"] == 152


def test_missing_weights_are_all_named_before_any_work(tmp_path, server):
    write_world(tmp_path / "data", photos={"train": 2, "val": 2, "test": 2})
    write_settings(tmp_path, mask_rcnn=f"{server.url}/zoo.pkl", use=f"{server.url}/use/4")
    offline = {"HF_HUB_OFFLINE": "1", "PHOTOCONTEXT_CACHE": str(tmp_path / "weights"), "NO_PROXY": "127.0.0.1"}
    said = photocontext(tmp_path, "run", "02", status=1, **offline)
    for name in (
        "/zoo.pkl could not be",
        "/use/4 could not be",
        "bert-base-nli-stsb-mean-tokens",
        "under [weights] in",
    ):
        assert name in said
    assert not (tmp_path / "out").exists()


def test_a_users_own_corpus_is_prepared_by_two_processes_and_then_run_with_no_more_work(tmp_path):
    demo_sources.write_pages(tmp_path / "pages")
    found = read_pages(tmp_path / "pages", tmp_path / "scratch")
    groups = dict(zip(found.photos, news.group_copies(found.photos), strict=True))
    pairs = news.write_cosmos(found.rows.assign(group=found.rows.photo.map(groups)), tmp_path / "data")
    for number, pair in enumerate(pairs.to_dict("records")):
        Labels(tmp_path / "data").save(pair, number % 2)
    write_settings(tmp_path, **dict.fromkeys(["mask_rcnn", "use", "sbert"], "stand-in"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = f"--master-port={free.getsockname()[1]}"
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", port]
    photocontext(tmp_path, "prepare", "05", launcher=torchrun)

    def cached():
        return {(path, path.stat().st_mtime_ns) for path in tmp_path.glob("cache/*/*")}

    before = cached()
    assert "Left out: 04_visual_grounding" in photocontext(tmp_path, "run", "03", "04", "05")
    assert cached() == before
    assert set(load_tables(tmp_path / "out/results")["cosmos_detection"].rows.n.dropna()) >= {len(pairs)}
