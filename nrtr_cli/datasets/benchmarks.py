"""The public test sets: their names, subsets and sources."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from nrtr_cli.datasets import publishers
from nrtr_cli.datasets.dataset import Row
from nrtr_cli.datasets.image_folder import METADATA_FILE
from nrtr_cli.store.transfers import cache_folder

_TC11 = "http://www.iapr-tc11.org/dataset"
_CVIT = "https://cvit.iiit.ac.in/images/Projects/SceneTextUnderstanding"
_RRC = "https://rrc.cvc.uab.es/downloads"
_MMOCR = "https://download.openmmlab.com/mmocr/data"


@dataclass(frozen=True)
class Benchmark:
    title: str
    count: int
    read: Callable[[publishers.Files], Iterator[Row]]
    # Each file's address and its checksum, as algorithm:digest.
    files: dict[str, str]
    # Whether its "full" lexicon, the set of all its labels, is part of its protocol.
    has_full_lexicon: bool = False


BENCHMARKS = {
    "iiit5k": Benchmark(
        "IIIT 5K-Word",
        3000,
        publishers.read_iiit5k,
        {
            f"{_CVIT}/IIIT5K-Word_V3.0.tar.gz": "sha256:7872c9efbec457eb23f3368855e7738f72ce10927f52a382deb4966ca0ffa38e"  # noqa: E501
        },
    ),
    "svt": Benchmark(
        "Street View Text",
        647,
        publishers.read_svt,
        {
            f"{_TC11}/SVT/svt.zip": "sha256:63b3d55e6b6d1e036e2a844a20c034fe3af3c32e4d914d6e0c4a3cd43df3bebf"  # noqa: E501
        },
    ),
    "ic03": Benchmark(
        "ICDAR 2003",
        860,
        publishers.read_ic03,
        {
            f"{_TC11}/ICDAR2003_RobustReading/TrialTest/scene.zip": "sha256:dbc4b5fd5d04616b8464a1b42ea22db351ee22c2546dd15ac35611857ea111f8"  # noqa: E501
        },
        has_full_lexicon=True,
    ),
    "ic13": Benchmark(
        "ICDAR 2013",
        1095,
        publishers.read_ic13,
        {
            f"{_RRC}/Challenge2_Test_Task3_Images.zip": "md5:3206778eebb3a5c5cc15c249010bf77f",
            f"{_RRC}/Challenge2_Test_Task3_GT.txt": "md5:2634060ed8fe6e7a4a9b8d68785835a1",
        },
    ),
    "ic15": Benchmark(
        "ICDAR 2015",
        2077,
        publishers.read_ic15,
        {
            f"{_RRC}/ch4_test_word_images_gt.zip": "md5:d7a71585f4cc69f89edbe534e7706d5d",
            f"{_RRC}/Challenge4_Test_Task3_GT.txt": "md5:e28bb9c6b82561e171b460c815821cb2",
            f"{_MMOCR}/1.x/recog/icdar_2015/textrecog_test_1811.json": "md5:8d218ef1c37540ea959e22eeabc79ae4",  # noqa: E501
        },
    ),
    "svtp": Benchmark(
        "SVT-Perspective",
        645,
        publishers.read_svtp,
        {f"{_MMOCR}/svtp.zip": "md5:4232b46c81ba99eea6d057dcb06b8f75"},
    ),
    "cute80": Benchmark(
        "CUTE80",
        288,
        publishers.read_cute80,
        {
            f"{_MMOCR}/mixture/ct80/timage.tar.gz": "md5:9f3b1fe0e76f1fdfc70de3a365603d5e",
            f"{_MMOCR}/1.x/recog/ct80/textrecog_test.json": "md5:9c5c79d843b900325e7fd453b318cad9",
        },
    ),
}

# Each name that `eval` knows: its benchmark, and the field that marks its crops.
SUBSETS: dict[str, tuple[str, str | None]] = {name: (name, None) for name in BENCHMARKS} | {
    "ic13": ("ic13", "in_1015"),
    "ic13-857": ("ic13", "in_857"),
    "ic13-1015": ("ic13", "in_1015"),
    "ic13-1095": ("ic13", None),
    "ic15-1811": ("ic15", "in_1811"),
    "ic15-2077": ("ic15", None),
}
GROUPS = {"all": tuple(BENCHMARKS), "six": tuple(name for name in BENCHMARKS if name != "ic03")}


def benchmark_folder(name: str, data_dir: Path | None) -> Path:
    return (data_dir or cache_folder() / "benchmarks") / name


def is_present(name: str, data_dir: Path | None) -> bool:
    return (benchmark_folder(name, data_dir) / METADATA_FILE).is_file()
