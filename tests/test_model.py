from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch

from nrtr_cli import Recognizer
from nrtr_cli.alphabet import END, LATIN_CHARACTERS, Alphabet, pad_tokens
from nrtr_cli.config import PRESETS
from nrtr_cli.decoding import ctc
from nrtr_cli.decoding.heads import DecoderHead, heads_of
from nrtr_cli.errors import UsageError
from nrtr_cli.networks.network import Nrtr
from nrtr_cli.networks.packing import with_packed_input
from nrtr_cli.networks.weights import grown, load_network
from nrtr_cli.recognition.pipeline import Options, Pipeline
from nrtr_cli.recognition.preprocessing import resize, standardize
from nrtr_cli.runtime.engine import Encoding
from nrtr_cli.runtime.onnx_engine import OnnxEngine, open_onnx_detector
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
    texts = DecoderHead(engine, encoding.memory, 12).greedy(drafts)
    expected = [step_by_step(engine, encoding.memory[row : row + 1], 12) for row in range(24)]
    assert texts == expected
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
    spelled = [True] * len(crops)
    by_torch = Pipeline(TorchEngine(network), network.config, Options(32, words)).read_freely(
        crops, spelled
    )
    by_onnx = recognizer.pipeline.read_freely(crops, spelled)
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
    monkeypatch.setattr("nrtr_cli.runtime.torch_engine.open_cuda_detector", open_onnx_detector)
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
        return heads_of(
            DropsRepeats(), Encoding(np.zeros(1), frames, None), Alphabet("ab"), 8
        ).read()[0]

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


def test_the_likelihood_of_a_long_line_matches_torch():
    rng = np.random.default_rng(0)
    text = rng.integers(1, 9, 400)
    logits = rng.normal(0, 1, (1, 1600, 9))
    logits[0, :, END] += 5
    logits[0, np.arange(1, 1600, 4), text] += 11
    scores = torch.from_numpy(logits).log_softmax(-1)
    for tokens in (text, np.delete(text, 200)):
        expected = torch.nn.functional.ctc_loss(
            scores.transpose(0, 1), torch.from_numpy(tokens[None]), [1600], [len(tokens)], 0, "sum"
        )
        found = ctc.log_likelihoods(scores.exp().numpy(), np.zeros(2, int), [tuple(tokens), (1,)])
        assert found[0] == pytest.approx(-expected.item())


def test_new_characters_and_blocks_leave_what_was_learned_alone(network):
    old, crops = network.config, torch.randn(2, 48, 96)
    shape = replace(old.architecture, encoder_blocks=6, decoder_blocks=2)
    larger = grown(network, replace(old, alphabet=old.alphabet + "λǎ", architecture=shape)).eval()
    tokens = torch.tensor([[5, 6, 7]] * 2)
    before, after = (one.encode(crops) for one in (network, larger))
    assert torch.allclose(before.layout, after.layout, atol=1e-5)
    assert torch.equal(before.ctc.argmax(2), after.ctc.argmax(2))
    known = larger.decode(before.memory, tokens)[..., :-2].log_softmax(-1)
    assert torch.allclose(network.decode(before.memory, tokens), known, atol=1e-4)
    with pytest.raises(UsageError, match="only grow"):
        grown(network, replace(old, architecture=replace(shape, d_ff=64)))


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
