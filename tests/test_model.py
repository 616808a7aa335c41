import itertools
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from nrtr_cli.decoding.greedy import check, greedy, read_freely

from nrtr_cli import Recognizer
from nrtr_cli.alphabet import END, LATIN_CHARACTERS, Alphabet, pad_tokens
from nrtr_cli.config import PRESETS
from nrtr_cli.decoding import ctc
from nrtr_cli.networks.network import Nrtr
from nrtr_cli.networks.packing import with_packed_input
from nrtr_cli.networks.weights import load_network, with_more_characters
from nrtr_cli.recognition.pipeline import Pipeline
from nrtr_cli.recognition.preprocessing import resize, standardize
from nrtr_cli.runtime.engine import Encoding
from nrtr_cli.runtime.onnx_engine import OnnxEngine
from nrtr_cli.runtime.torch_engine import TorchEngine
from nrtr_cli.store.registry import locate_model
from nrtr_cli.synthesis.synthesizer import Materials, Synthesizer


@pytest.fixture(scope="module")
def network():
    return load_network(locate_model("nrtr-en"))


@pytest.fixture(scope="module")
def crops():
    synthesizer, rng = Synthesizer(Alphabet(LATIN_CHARACTERS), Materials()), Random(5)
    return [synthesizer.draw(rng).pixels for _ in range(200)]


def random_network():
    torch.manual_seed(0)
    network = Nrtr(PRESETS["tiny"])
    for parameter in network.parameters():
        parameter.data.add_(torch.randn_like(parameter) * 0.2)
    return network.eval()


def step_by_step(engine, memory, max_length):
    tokens = []
    while len(tokens) < max_length:
        following = int(engine.decode(memory, np.array([[*tokens, END]]))[0, -1].argmax())
        if following == END:
            break
        tokens.append(following)
    return tuple(tokens)


@pytest.mark.parametrize("trained", [True, False])
@pytest.mark.parametrize("drafted", [True, False])
def test_draft_and_check_equals_step_by_step_greedy(network, crops, trained, drafted):
    network = network if trained else random_network()
    engine, height = TorchEngine(network), network.config.preprocessing.height
    encoding = engine.encode(standardize([resize(crop, 3 * height, height) for crop in crops[:24]]))
    drafts = ctc.best_paths(encoding.ctc) if drafted else [()] * 24
    texts = greedy(engine, encoding, check(engine, encoding, np.arange(24), drafts), 12)
    expected = [step_by_step(engine, encoding.memory[row : row + 1], 12) for row in range(24)]
    assert [text.tokens for text in texts] == expected
    assert len(set(expected)) > 1


def test_decoder_cannot_see_ahead():
    network = random_network()
    memory = network.encode(torch.randn(1, 32, 96)).memory
    tokens = torch.tensor([[5, 6, 7, 8, 9, 10]])
    changed = torch.tensor([[5, 6, 7, 30, 31, 32]])
    before, after = network.decode(memory, tokens), network.decode(memory, changed)
    assert torch.equal(before[:, :4], after[:, :4])
    assert not torch.allclose(before[:, 4], after[:, 4])


def test_packing_the_input_changes_nothing():
    network, crops = random_network(), torch.randn(2, 32, 96)
    packed = with_packed_input(network)
    assert type(packed.transform.convolutions[0]) is not type(network.transform.convolutions[0])
    assert torch.allclose(packed.transform(crops), network.transform(crops), atol=1e-2, rtol=1e-4)


def test_the_two_engines_agree(network, recognizer, crops):
    words = locate_model("nrtr-en") / "words.json"
    by_torch = Pipeline(TorchEngine(network), network.config, 32, words).read(crops)
    by_onnx = recognizer.pipeline.read(crops)
    sure = [(a, b) for a, b in zip(by_torch, by_onnx, strict=True) if a.confidence > 0.8]
    assert len(sure) > 100
    assert np.mean([a.text == b.text for a, b in sure]) >= 0.97
    assert np.mean([abs(a.confidence - b.confidence) for a, b in sure]) < 0.02


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_agrees_with_the_cpu(recognizer, crops):
    pairs = zip(
        recognizer.read_many(crops), Recognizer(device="cuda").read_many(crops), strict=True
    )
    assert np.mean([cpu.text == gpu.text for cpu, gpu in pairs if cpu.confidence > 0.8]) >= 0.97


def test_the_gpus_pipeline_keeps_order_and_errors(monkeypatch, recognizer, crops):
    monkeypatch.setattr("nrtr_cli.runtime.torch_engine.open_cuda_engine", OnnxEngine)
    images = [*crops, "missing.png", *crops]
    piped = Recognizer(device="cuda", fork=True, workers=2, batch_size=16).read_many(images)
    assert list(map(str, piped)) == list(map(str, recognizer.read_many(images)))


def test_a_crop_reads_the_same_alone_and_in_any_batch(recognizer, crops):
    alone = [recognizer.read(crop) for crop in crops]
    assert list(recognizer.read_many(crops)) == alone
    assert list(Recognizer(batch_size=7).read_many(crops[::-1])) == alone[::-1]


def test_asking_for_alternatives_does_not_change_the_reading(recognizer, crops):
    for plain, listed in zip(
        recognizer.read_many(crops), Recognizer(top_k=3).read_many(crops), strict=True
    ):
        assert replace(listed, alternatives=None) == plain
        assert listed.alternatives[0].text == plain.text


def test_the_text_that_both_heads_prefer_wins():
    class DropsRepeats:
        def decode(self, memory, tokens):
            by_position = np.log([[0.01, 0.98, 0.01], [0.59, 0.4, 0.01]] + [[0.98, 0.01, 0.01]] * 2)
            return np.tile(by_position, (len(tokens), 1, 1))

    def read(second_peak):
        peak, blank = [0.01, 0.98, 0.01], [0.98, 0.01, 0.01]
        frames = np.log([[peak, blank, [0.99 - second_peak, second_peak, 0.01]]])
        return read_freely(DropsRepeats(), Encoding(np.zeros(1), frames, None), 8)[0].tokens

    assert read(0.95) == (1, 1)
    assert read(0.52) == (1,)


def test_ctc_likelihoods_match_torch():
    scores = torch.randn(4, 12, 5, generator=torch.Generator().manual_seed(0)).log_softmax(-1)
    texts = [(), (1,), (2, 2, 3), (1, 2, 3, 4, 4)]
    lengths = [len(text) for text in texts]
    expected = torch.nn.functional.ctc_loss(
        scores.transpose(0, 1), torch.from_numpy(pad_tokens(texts)), [12] * 4, lengths, 0, "none"
    )
    found = ctc.log_likelihoods(scores.exp().numpy(), np.arange(4), texts)
    assert found == pytest.approx(-expected.numpy(), abs=1e-4)


def test_new_characters_leave_the_learned_ones_alone(network, crops):
    larger = with_more_characters(network, "λЖ").eval()
    texts = [
        [one.text for one in Pipeline(TorchEngine(n), n.config, 32).read(crops[:30])]
        for n in (network, larger)
    ]
    assert larger.config == replace(network.config, alphabet=network.config.alphabet + "λЖ")
    assert texts[0] == texts[1]


@pytest.mark.parametrize(
    ("name", "blocks", "d_ff"), [("paper-base", 6, 1024), ("paper-big", 12, 4096)]
)
def test_paper_presets_have_the_papers_shape(name, blocks, d_ff):
    with torch.device("meta"):
        network = Nrtr(PRESETS[name])
        encoded, decoded = network(torch.zeros(2, 32, 96), torch.zeros(2, 5, dtype=torch.long))
    assert (encoded.memory.shape, decoded.shape, encoded.ctc) == ((2, 24, 512), (2, 5, 38), None)
    assert (len(network.encoder), len(network.decoder)) == (blocks, 6)
    assert network.encoder[0].feed_forward.expand.out_features == d_ff


def test_alphabet_has_ascii_latin_letters_and_currencies():
    wanted = itertools.chain(map(chr, range(32, 127)), "ÀÆÐÞßàðþÿñçØø€£¥°")
    assert not Alphabet(load_network(locate_model("nrtr-en")).config.alphabet).missing(
        "".join(wanted)
    )
