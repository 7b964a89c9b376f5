import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import box_iou

from photocontext.core.boxes import area, grid_cells, iou, to_fractions, to_pixels, union
from photocontext.encoders.detector import Detections
from photocontext.encoders.pixels import View

span = st.lists(st.integers(0, 100), min_size=2, max_size=2, unique=True).map(sorted)
box = st.tuples(span, span).map(lambda xy: np.array([xy[0][0], xy[1][0], xy[0][1], xy[1][1]], np.float32) / 100)
boxes = st.lists(box, min_size=1, max_size=6).map(np.stack)


@given(boxes, boxes)
def test_iou_agrees_with_torchvision(first, second):
    assert iou(first[:, None], second) == pytest.approx(box_iou(torch.tensor(first), torch.tensor(second)), abs=1e-5)


@given(boxes)
def test_a_union_holds_all_its_boxes(each):
    assert iou(each, union(each)) == pytest.approx(area(each) / area(union(each)), abs=1e-5)


@given(box, st.integers(1, 4000), st.integers(1, 4000))
def test_pixels_and_fractions_go_there_and_back(each, width, height):
    pixels = to_pixels(each, width, height)
    assert to_pixels(to_fractions(pixels, width, height)[0], width, height) == pixels


def test_boxes_without_area_overlap_nothing():
    assert iou(np.zeros(4), np.zeros(4)) == 0
    assert area(np.array([0.9, 0.9, 0.1, 0.1])) == 0


def test_grid_cells_go_row_by_row():
    assert grid_cells(2)[1].tolist() == [0.5, 0, 1, 0.5]


@pytest.mark.parametrize("seed", range(8))
def test_a_views_box_follows_its_pixels(seed):
    pixels = np.zeros((3, 100, 100), np.uint8)
    pixels[:, 20:50, 10:30] = 255
    seen, moved = View(jitter=True, rotation=True).apply(pixels, np.array([[0.1, 0.2, 0.3, 0.5]], np.float32), seed)
    rows, columns = np.nonzero(seen[0] > 127)
    assert moved[0] * 100 == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=1.5)
    assert not np.array_equal(seen, pixels)


def test_a_view_copes_with_no_boxes_and_with_losing_them_all():
    pixels, view = np.zeros((3, 100, 100), np.uint8), View(rotation=True)
    assert view.apply(pixels, np.zeros((0, 4), np.float32), 0)[1].shape == (0, 4)
    corner = np.array([[0, 0, 0.01, 0.01]], np.float32)
    assert min(len(view.apply(pixels, corner, seed)[1]) for seed in range(5)) == 0


def test_top_detections_drop_duplicates_and_the_unsure():
    corners = np.array([[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.51], [0.5, 0.5, 1, 1], [0, 0.5, 0.5, 1]], np.float32)
    found = Detections(corners, np.array([0.8, 0.9, 0.6, 0.2], np.float32), np.arange(4))
    assert found.top(10, 0.5).classes.tolist() == [1, 2]
    assert found.top(10, 0.95).boxes.shape == (0, 4)
