import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

from photocontext.core.errors import MissingDataError, StudyError
from photocontext.core.profiles import PROFILES
from photocontext.datasets import cosmos, flickr, refcoco
from photocontext.datasets.demo.world import write_world
from photocontext.datasets.selection import Datasets


def write_cosmos(folder, split, lines):
    (folder / "annotations").mkdir(exist_ok=True)
    (folder / "annotations" / f"{split}_data.json").write_text(lines)


@pytest.mark.parametrize("as_array", [False, True])
def test_cosmos_pairs_keep_their_reference_iou_when_rows_are_left_out(tmp_path, make_photo, as_array):
    make_photo("test/231.jpg:small"), make_photo("test/1685.JPG")
    (tmp_path / "test/broken.jpg").write_text("not a photo")
    good = {"img_local_path": "test/231.jpg:small", "caption1": "a", "caption2": "b", "context_label": 1}
    other = {"img_local_path": "test/1685.JPG", "caption1": "a", "caption2": "b", "label": 0}
    rows = [
        good | {"maskrcnn_bboxes": [[10, 5, 20, 20], [30, 0, 90, 10], [50, 0, 60, 10]], "bert_base_score": "0.25"},
        good | {"caption2": " "},
        good | {"img_local_path": "test/broken.jpg"},
        good | {"img_local_path": "test/absent.jpg"},
        good | {"context_label": 2},
        other,
    ]
    write_cosmos(tmp_path, "test", json.dumps(rows) if as_array else "\n".join(map(json.dumps, rows)))
    (tmp_path / "reference_iou.txt").write_text("0.0\n0.1\n0.2\n0.3\n0.4\n0.5\n")
    split = cosmos.read_pairs(tmp_path)
    assert split.rows.reference_iou.tolist() == [0, 0.5]
    assert split.rows.out_of_context.tolist() == [True, False]
    assert split.rows.stored_similarity[0] == 0.25
    assert split.rows.boxes[0].tolist() == [[0.25, 0.25, 0.5, 1], [0.75, 0, 1, 0.5]]
    assert split.rows.boxes[1] is None
    assert list((+split.problems).values()) == [1] * 6
    (tmp_path / "reference_iou.txt").write_text("0.5\n")
    with pytest.raises(StudyError, match="each of the 6 test rows"):
        cosmos.read_pairs(tmp_path)


def test_cosmos_training_rows_give_a_row_for_each_caption(tmp_path, make_photo):
    make_photo("train/0.jpg"), make_photo("train/1.jpg")
    rows = [
        {"img_local_path": "train/0.jpg", "maskrcnn_bboxes": [], "articles": [{"caption": "a"}, {"caption": ""}]},
        {"img_local_path": "train/1.jpg", "articles": [{"caption": "b"}, {"caption": "c"}]},
        {"img_local_path": "train/1.jpg"},
    ]
    write_cosmos(tmp_path, "train", "\n".join([*map(json.dumps, rows), "{oops"]))
    split = cosmos.read_captions(tmp_path, "train")
    assert split.rows.text.tolist() == ["a", "b", "c"]
    assert +split.problems == {
        "rows with empty text": 1,
        "rows without 'articles'": 1,
        "rows that are not valid JSON": 1,
    }


def test_labelled_pairs_outlast_bad_rows_and_find_accented_names(tmp_path, make_photo):
    make_photo("e\u0301te\u0301/0.jpg"), make_photo("1.jpg")
    rows = ["été/0.jpg,a,b,1", "1.jpg,a,#REF!,0", "1.jpg,a, b,c,0", f"{'x' * 5000},a,b,0", "1.jpg,c,d,0"]
    (tmp_path / "p.csv").write_text("\n".join(["image,caption1,caption2,label", *rows]), encoding="utf-8")
    split = cosmos.read_labelled_pairs(tmp_path / "p.csv")
    assert split.rows.caption1.tolist() == ["a", "c"]
    assert {cause.split(" (")[0]: count for cause, count in split.problems.items()} == {
        "unreadable rows, such as line 3": 2,
        "rows whose photo is missing": 1,
    }


def test_flickr8k_follows_its_lists_and_counts_what_is_missing(tmp_path, make_photo):
    for name in "abz":
        make_photo(f"Flicker8k_Dataset/{name}.jpg")
    (tmp_path / "Flickr_8k.devImages.txt").write_text("b.jpg\r\ngone.jpg\r\na.jpg\r\nz.jpg\r\n")
    (tmp_path / "Flickr8k.token.txt").write_text(
        "\ufeffa.jpg#0\tDog #1 .\n\nB.JPG#0\tCat\tx\ngone.jpg#0\tX\nz.jpg#0\tY\n"
    )
    split = flickr.read_captions(tmp_path, "dev", limit=3)
    assert split.rows.text.tolist() == ["Cat", "Dog #1 ."]
    assert +split.problems == {"rows whose photo is missing": 1}
    with pytest.raises(StudyError, match=r"too few usable photos .*missing: 1"):
        flickr.read_captions(tmp_path, "dev", limit=2)


def test_entities_scores_against_the_union_in_the_declared_size(tmp_path, make_photo):
    def thing(chains, *corners):
        box = "".join(f"<{n}>{v}</{n}>" for n, v in zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True))
        return f"<object>{''.join(f'<name>{chain}</name>' for chain in chains)}<bndbox>{box}</bndbox></object>"

    things = thing([1, 2], 1, 1, 100, 50) + thing([1], 101, 51, 200, 100) + thing([3], 500, 1, 600, 9)
    with zipfile.ZipFile(tmp_path / "annotations.zip", "w") as archive:
        for number in (7, 8):
            size = "<size><width>400</width><height>100</height></size>"
            archive.writestr(f"Annotations/{number}.xml", f"<annotation>{size}{things}</annotation>")
            sentence = (
                "[/EN#1/people/other Two men] , [/EN#2/people one] in [/EN#3/scene fog] at [/EN#0/notvisual noon]"
            )
            archive.writestr(f"Sentences/{number}.txt", sentence)
    photos = [make_photo(f"{number}_x.jpg") for number in (7, 8, 9)]
    split = flickr.read_phrases(tmp_path / "annotations.zip", photos, "test")
    assert split.rows.text.tolist() == ["Two men", "one"] * 2
    assert np.stack(split.rows.target[:2]).tolist() == [[0, 0, 0.5, 1], [0, 0, 0.25, 0.5]]
    assert (split.problems["phrases with no box"], split.problems["photos with no annotation"]) == (2, 1)
    assert "fog" in set(flickr.read_phrases(tmp_path / "annotations.zip", photos, "train").rows.text)


@pytest.fixture
def refcoco_folder(tmp_path, make_photo):
    (tmp_path / "refcoco").mkdir()
    images = [{"id": n, "file_name": f"{n}.jpg", "width": 200, "height": 100} for n in (1, 2, 3)]
    boxes = [(1, [50, 25, 50, 50]), (1, [0, 0, 10, 10]), (2, [0, 0, 300, 100]), (2, [5, 5, 0, 9]), (3, [0, 0, 9, 9])]
    things = [{"id": n, "image_id": photo, "bbox": box} for n, (photo, box) in enumerate(boxes)]
    (tmp_path / "refcoco/instances.json").write_text(json.dumps({"images": images, "annotations": things}))
    refs = [{"ann_id": n, "image_id": boxes[n][0], "split": "val", "sentences": [{"sent": "it"}]} for n in (0, 2, 3, 4)]
    (tmp_path / "refcoco/refs(unc).p").write_bytes(pickle.dumps(refs, protocol=0))
    make_photo("images/train2014/1.jpg"), make_photo("images/train2014/2.jpg")
    return tmp_path


def test_refcoco_boxes_are_x_y_width_height(refcoco_folder):
    split = refcoco.read_phrases(refcoco_folder, "RefCOCO", ["val"])
    assert np.stack(split.rows.target).tolist() == [[0.25, 0.25, 0.5, 0.75], [0, 0, 1, 1]]
    assert len(split.rows.boxes[0]) == 2
    assert set(+split.problems) == {
        "boxes cut to the photo",
        "boxes dropped for having no area in the photo",
        "phrases with no box",
        "rows whose photo is missing",
    }
    assert len(refcoco.read_phrases(refcoco_folder, "RefCOCO", ["val"], only_photos={1, 2}).rows.boxes[0]) == 1


def test_a_refcoco_pickle_cannot_run_code(refcoco_folder):
    class Toucher:
        def __reduce__(self):
            return open, (str(refcoco_folder / "touched"), "w")

    (refcoco_folder / "refcoco/refs(unc).p").write_bytes(pickle.dumps([Toucher()]))
    with pytest.raises(StudyError, match="refused"):
        refcoco.read_phrases(refcoco_folder, "RefCOCO", ["val"])
    assert not (refcoco_folder / "touched").exists()


def test_a_real_profile_never_falls_back_to_demo_data(tmp_path):
    with pytest.raises(MissingDataError, match=r"Flickr8k is missing.*github\.com"):
        Datasets(PROFILES["laptop"], tmp_path).captions("train")


def test_the_demo_world_is_seeded_and_clean_and_tests_on_new_wording(tmp_path):
    write_world(tmp_path / "one"), write_world(tmp_path / "two")
    data, again = (Datasets(PROFILES["demo"], tmp_path / name) for name in ("one", "two"))
    assert data.pairs().digest() == again.pairs().digest()
    assert data.pairs().rows.out_of_context.mean() == 0.5
    assert "target" not in data.phrases("train").rows
    assert not set(data.phrases("train").rows.text) & set(data.phrases("test").rows.text)
    assert not set(data.captions("train").rows.text) & set(data.caption_tests()[0].rows.text)
    assert set(data.report()["left out or mended"]) == {"nothing"}
    assert all(name.startswith("demo ") for name in data.read)


@pytest.mark.parametrize("name", ["test_data.csv", "test_data.tsv", "test_data.xlsx"])
def test_cosmos_pairs_saved_from_a_spreadsheet_equal_the_published_file(tmp_path, make_photo, name):
    make_photo("test/0.jpg"), make_photo("test/1.jpg")
    rows = [
        {"img_local_path": f"test/{n}.jpg", "caption1": "a; b", "caption2": "é", "context_label": n}
        | {"bert_base_score": "0.25", "maskrcnn_bboxes": [[1, 2, 30, 15]]}
        for n in range(2)
    ]
    write_cosmos(tmp_path, "test", json.dumps(rows))
    expected = cosmos.read_pairs(tmp_path).digest()
    (tmp_path / "annotations/test_data.json").unlink()
    header = [
        "Img Local Path",
        "Caption 1",
        " CAPTION2",
        "Context label",
        "BERT base score",
        "maskrcnn bboxes",
        "notes",
    ]
    sheet = pd.DataFrame([["My labels"], [], header, *([*map(str, row.values()), "x"] for row in rows), []])
    if name.endswith("xlsx"):
        sheet.to_excel(tmp_path / "annotations" / name, header=False, index=False)
    else:
        options = {"sep": ";" if "csv" in name else "\t", "encoding": "utf-8-sig", "lineterminator": "\r\n"}
        sheet.replace("0.25", "0,25").to_csv(tmp_path / "annotations" / name, header=False, index=False, **options)
    assert cosmos.read_pairs(tmp_path).digest() == expected
    assert cosmos.read_labelled_pairs(tmp_path / "annotations" / name, tmp_path).digest() == expected
