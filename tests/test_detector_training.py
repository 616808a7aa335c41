from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from support import nrtr, page_of, write_pages

from nrtr_cli.config import DetectorConfig
from nrtr_cli.networks.detector import Detector
from nrtr_cli.networks.packing import PackedDetector
from nrtr_cli.synthesis.pages import DrawnPage
from nrtr_cli.training.tiles import cut_tile, targets_for


def test_a_core_is_its_polygon_less_a_share_of_its_thickness():
    box = np.array([(40, 80), (200, 80), (200, 120), (40, 120)], np.float32)
    core, thickness, counted = targets_for([box], [box + np.float32(90)])
    rows, columns = np.nonzero(core > 0.5)
    extent = 2 * np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    assert extent == pytest.approx([51, 91, 189, 109], abs=2)
    assert 16 * np.exp(thickness[rows, columns]) == pytest.approx(40, abs=0.1)
    assert (counted[50, 60], counted[95, 100]) == (1, 0)


def test_the_targets_follow_a_tile_through_any_turn_and_scale():
    pixels = np.zeros((600, 800, 3), np.uint8)
    pixels[300:340, 300:460] = 255
    box = np.array([(300, 300), (460, 300), (460, 340), (300, 340)], np.float32)
    rng, overlaps = Random(0), []
    for _ in range(60):
        page, noise = DrawnPage(pixels, [box], []), np.zeros((256, 256), np.float32)
        tile, (core, thickness, _) = cut_tile(rng, page, noise)
        # Thinner text is marked up to its blurred edge.
        if (inside := (core == 1) & (thickness > -0.5)).any():
            levels = tile[::2, ::2, 0].astype(int)
            ground = np.median(levels[thickness == 0])
            overlaps.append(np.mean(abs(levels[inside] - ground) > 50))
    assert len(overlaps) > 30
    assert min(overlaps) > 0.9


def test_a_detector_is_fine_tuned_on_boxes_resumed_and_used():
    pages = [page_of((320, 200), [(20 + 9 * n, 30 + 12 * n, 24, f"Gate 4{n}")]) for n in range(8)]
    write_pages(
        "own", [(image, [{"points": r["points"]} for r in regions]) for image, regions in pages]
    )
    options = "--data", "own", "--batch-size", 4, "--out", "model"
    assert nrtr("train", "--from", "nrtr-detector", *options, "--steps", 2).code == 0
    (summary,) = nrtr("train", "--resume", "--out", "model", "--steps", 4).rows
    assert (summary["steps"], summary["after"]["own, held out"]["accuracy"] > 90) == (4, True)
    assert "--detector model" in Path("model/README.md").read_text()
    assert nrtr("read", "own/3.png", "--detector", "model").out == "Gate 43\n"


def test_crops_cannot_teach_a_detector(word):
    Path("metadata.jsonl").write_text(f'{{"file_name": "{word}", "text": "Harbour"}}\n' * 3)
    result = nrtr("train", "--preset", "detector", "--data", ".", "--steps", 1, "--out", "model")
    assert (result.code, "no regions" in result.err) == (2, True)


def test_the_exported_form_computes_the_same():
    network = Detector(DetectorConfig()).eval()
    pixels = torch.randint(256, (2, 64, 96, 3), dtype=torch.uint8)
    assert torch.allclose(PackedDetector(network)(pixels), network(pixels), atol=1e-5)
