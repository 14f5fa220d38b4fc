"""The translator with later layers: its parts, its folder, and its runs."""

import json
from itertools import product

import pytest
import torch
from torch.nn import functional as F

import annotated_transformer as at
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.modern import ModernConfig, ModernTransformer, SwiGLU
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit.architecture.building import count_weights, seeded
from tests.helpers import PAIRS, TINY, random_ids
from tests.variants import Rotary

SIZES = 30, 2, 2, 16, 24, 2
ON = {"rms_norm": True, "rotary": True, "gated": True}


@pytest.mark.parametrize("on", product([False, True], repeat=4))
def test_every_set_of_switches_is_sound_and_counted(on):
    config = ModernConfig(*SIZES, **dict(zip([*ON, "pre_norm"], on, strict=True)))
    at.check_model(model := ModernTransformer(config))
    assert count_weights(config) == sum(weight.numel() for weight in model.parameters())


def test_with_no_switch_it_is_the_papers_model():
    with seeded(0):
        ours = ModernTransformer(ModernConfig(*SIZES)).eval()
    with seeded(0):
        paper = Transformer(ModelConfig(*SIZES)).eval()
    ids = random_ids([5, 3])
    assert torch.equal(ours(ids, ids), paper(ids, ids))


def test_rotary_knows_order_but_not_place():
    model = ModernTransformer(ModernConfig(*SIZES, rotary=True)).eval()

    def encoded(*ids):
        return model.encode(torch.tensor([ids])).encoded[0]

    torch.testing.assert_close(encoded(0, 0, 5, 6, 7)[2:], encoded(5, 6, 7))
    assert not encoded(7, 6, 5).flip(0).allclose(encoded(5, 6, 7), atol=1e-3)


def test_the_gate():
    layer, x = SwiGLU(4, 6), torch.randn(3, 4)
    gate, content = (F.linear(x, w.weight) for w in (layer.w_gate, layer.w_1))
    torch.testing.assert_close(layer(x), gate * gate.sigmoid() * content @ layer.w_2.weight.T)


def test_a_run_resumes_exactly_reopens_and_is_tuned(tmp_path):
    settings = TINY | ON | {"decay": 0, "average": 1, "muon_rounds": 3}
    whole = at.train(PAIRS, tmp_path / "whole", steps=6, settings=settings)
    for steps in (3, 6):
        broken = at.train(PAIRS, tmp_path / "broken", steps=steps, settings=settings)
    assert type(broken.model) is ModernTransformer
    torch.testing.assert_close(broken.model.state_dict(), whole.model.state_dict(), atol=0, rtol=0)
    for name in ("model.json", "run.json"):
        assert json.loads((tmp_path / "whole" / name).read_text())["format"] == 4
    with pytest.raises(at.InputError, match="gated was True and is now False"):
        at.train(PAIRS, tmp_path / "whole", steps=7, settings=settings | {"gated": False})
    for n, (init, changes) in enumerate([(whole, {}), (tmp_path / "whole", {"lora": 2})]):
        tuned = at.train(PAIRS, tmp_path / str(n), init=init, steps=1, settings=changes)
        assert tuned.model.config == whole.model.config


def test_a_preset_does_not_change_the_layers_of_a_trained_model(tmp_path):
    start = at.train(PAIRS, tmp_path / "start", steps=1, settings=TINY)
    tuned = at.train(PAIRS, tmp_path / "tuned", "modern", init=start, steps=1)
    assert type(tuned.model) is Transformer
    with pytest.raises(at.InputError, match="rotary is False in the model given to --init"):
        at.train(PAIRS, tmp_path / "other", init=start, steps=1, settings={"rotary": True})


class Mine(ModernTransformer):
    def logits(self, hidden):
        return 2 * super().logits(hidden)


def test_a_subclass_trains_and_reopens(tmp_path):
    at.train(PAIRS, tmp_path, steps=1, settings=TINY | ON, architecture=Mine)
    assert at.Translator.load(tmp_path, architecture=Mine).model.config.gated


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"rotary": True, "learned_positions": True}}, "only one of them"),
        ({"settings": {"rotary": True, "d_k": 3}}, "make it even"),
        ({"settings": {"gated": True}, "architecture": Rotary}, "subclass of ModernTransformer"),
        ({"architecture": Mine}, "switch one on"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, options, message):
    with pytest.raises(at.InputError, match=message):
        at.train(PAIRS, tmp_path / "run", steps=1, **options)
    assert not (tmp_path / "run").exists()
