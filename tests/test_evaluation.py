import json
from pathlib import Path

import pytest
from support import draw, nrtr

from nrtr_cli.datasets.benchmarks import BENCHMARKS
from nrtr_cli.evaluation.metrics import score
from nrtr_cli.evaluation.protocols import Protocol


def write_set(folder, rows):
    """Each row is what the image shows, its label and its other fields."""
    Path(folder).mkdir(parents=True)
    with Path(folder, "metadata.jsonl").open("w") as metadata:
        for index, (shown, label, fields) in enumerate(rows):
            if shown is not None:
                draw(shown).save(f"{folder}/{index}.png")
            print(json.dumps({"file_name": f"{index}.png", "text": label, **fields}), file=metadata)


@pytest.fixture
def benchmarks(monkeypatch):
    for name in BENCHMARKS:
        rows = [
            ("Harbour!", "HARBOUR", {"in_1015": True, "in_857": True, "text_cased": "Harbour!"}),
            ("Statiom", "STATION", {"in_1015": True, "in_857": False}),
            ("Gate", "GATE", {"in_1015": False, "in_857": False}),
        ]
        if name == "svt":
            rows = [(a, b, c | {"lexicon_50": ["HARVEST", b, "JOE'S", b]}) for a, b, c in rows]
        write_set(f"data/{name}", rows)
    monkeypatch.setenv("NRTR_DATA_DIR", "data")


def test_metrics():
    scores = score([("abcd", "abcd"), ("abcd", "abxdy"), ("ab", None), ("", None)], Protocol.EXACT)
    assert (scores.count, scores.correct, scores.accuracy) == (4, 1, 25)
    assert scores.character_error_rate == pytest.approx(100 * 4 / 10)
    assert scores.normalized_edit_distance == pytest.approx(100 * (2 / 5 + 1) / 4)
    assert scores.interval == pytest.approx((4.56, 69.94), abs=0.01)


def test_the_standard_protocol_drops_accents_but_not_other_scripts():
    assert Protocol.STANDARD.normalize("Café's 24/7 Москва") == "cafes247москва"


def test_benchmarks_by_name_with_their_subsets(benchmarks):
    rows = nrtr("eval", "--dataset", "all", "--dataset", "ic13-857,ic13-1095").rows
    assert [row["dataset"] for row in rows] == [*BENCHMARKS, "ic13-857", "ic13-1095"]
    assert [row["count"] for row in rows] == [3, 3, 3, 2, 3, 3, 3, 1, 3]
    assert rows[0].items() >= {"correct": 2, "accuracy": 66.67, "protocol": "standard"}.items()


def test_own_data_is_scored_exactly_and_benchmarks_by_their_cased_labels(benchmarks):
    assert (
        nrtr("eval", "--dataset", "data/svt").rows[0].items()
        >= {"correct": 0, "protocol": "exact"}.items()
    )
    assert nrtr("eval", "--dataset", "svt", "--protocol", "exact").rows[0]["correct"] == 1


def test_lexicons(benchmarks):
    Path("words.txt").write_text("harbour\nstation\n")
    for name, lexicon, correct in (("svt", "50", 3), ("ic03", "full", 3), ("svtp", "words.txt", 2)):
        assert nrtr("eval", "--dataset", name, "--lexicon", lexicon).rows[0]["correct"] == correct


def test_no_lexicon_is_invented(benchmarks):
    for name, lexicon in (("cute80", "50"), ("svt", "1k"), ("svt", "full")):
        result = nrtr("eval", "--dataset", name, "--lexicon", lexicon)
        assert (result.code, result.out) == (2, "")
        assert "no official" in result.err
    result = nrtr("eval", "--dataset", "all", "--lexicon", "50")
    assert [row["dataset"] for row in result.rows] == ["svt"]
    assert result.err.count("left out") == 6


def test_unreadable_crops_count_as_wrong_and_the_report_keeps_text_as_text():
    write_set("own", [("Harbour", "Harbour", {}), (None, "", {}), ("Gate", "<script>Gale", {})])
    result = nrtr("eval", "--dataset", "own", "--report", "report.html")
    assert result.rows[0].items() >= {"count": 3, "correct": 1, "unreadable": 1}.items()
    assert "1 unreadable" in result.err
    page = Path("report.html").read_text("utf-8")
    assert "<script>" not in page
    for part in ("<mark>&lt;script&gt;</mark>Ga<mark>l</mark>e", "data:image/png", "no such file"):
        assert part in page


@pytest.mark.parametrize("predictions", ["own/metadata.jsonl", "own/0.png", "./report"])
def test_output_overwrites_no_input_and_no_other_output(predictions):
    write_set("own", [("Harbour", "Harbour", {})])
    assert nrtr("eval", "-d", "own", "--predictions", predictions, "--report", "report").code == 2
    assert nrtr("eval", "--dataset", "own").rows[0]["correct"] == 1


@pytest.mark.parametrize("option", ["--predictions", "--report"])
def test_output_replaces_only_its_own_unless_told_to(option):
    write_set("own", [("Harbour", "Harbour", {})])
    Path("notes").write_text("mine")
    assert "--overwrite" in nrtr("eval", "-d", "own", option, "notes").err
    assert Path("notes").read_text() == "mine"
    assert nrtr("eval", "-d", "own", option, "notes", "--overwrite").code == 0
    assert nrtr("eval", "-d", "own", option, "notes").code == 0


def test_a_set_of_which_nothing_can_be_read_fails():
    write_set("own", [(None, "Harbour", {})])
    result = nrtr("eval", "-d", "own")
    assert (result.code, result.rows[0]["unreadable"]) == (1, 1)
