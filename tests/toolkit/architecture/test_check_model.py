from dataclasses import replace

import pytest
import torch

import annotated_transformer as at
from annotated_transformer.decoding.beam import beam_search
from annotated_transformer.decoding.greedy import greedy_search
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit import settings
from tests import variants
from tests.helpers import PAIRS, TINY, random_ids, tiny_model


@pytest.mark.parametrize("config", [tiny_model().config, settings.resolve("quick", {})[0]])
@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (variants.Leaking, "see later ones.*causal mask"),
        (variants.CountsFromZero, "step by step.*self_attend"),
        (variants.CountsAlongHypotheses, "one hypothesis rightly and several wrongly"),
        (variants.NormsTheSource, "changed by padding.*norm"),
        (variants.NormsTheTarget, "see later ones.*norm"),
        (variants.ChangesForward, "never forward"),
        (variants.AlwaysDrops, "two answers"),
        (variants.Forgets, "spare.weight"),
        (variants.Raises, r"raised RuntimeError.*torch.ones\(99\)"),
    ],
)
def test_a_fault_is_named(kind, message, config):
    with pytest.raises(at.InputError, match=f"{kind.__name__} .*{message}"):
        at.check_model(kind(config))


@pytest.mark.parametrize("preset", settings.PRESETS)
def test_every_preset_passes(preset):
    at.check_model(Transformer(settings.resolve(preset, {"vocab_size": 300, "layers": 1})[0]))


@pytest.mark.parametrize(
    "changes",
    [{"dropout": 0.5}, {"pre_norm": True}, {"learned_positions": True, "positions": 3}],
)
def test_a_sound_model_passes_and_nothing_is_changed(changes):
    model = tiny_model(**changes).to(torch.bfloat16)
    weights, state = [p.clone() for p in model.parameters()], torch.get_rng_state()
    with torch.no_grad():
        at.check_model(model)
    assert model.training and torch.equal(state, torch.get_rng_state())
    assert all(map(torch.equal, weights, model.parameters()))


class Float32Only(Transformer):
    def logits(self, hidden):
        return hidden.float() @ self.embedding.weight.T


class Doubles(Transformer):
    def __init__(self, config):
        super().__init__(replace(config, d_ff=2 * config.d_ff))


class WantsMore(Transformer):
    def __init__(self, config, more):
        super().__init__(config)


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (variants.Leaking, "see later ones"),
        (Float32Only, "in bfloat16.*hidden.float"),
        (Doubles, "hand the config on as it came"),
        (WantsMore, "from a ModelConfig alone"),
        (tiny_model(), "not one of its instances"),
        (torch.nn.Linear, "a subclass of Transformer"),
    ],
)
def test_train_refuses_before_it_writes(tmp_path, kind, message):
    with pytest.raises(at.InputError, match=message):
        at.train(
            PAIRS, tmp_path / "run", settings=TINY | {"precision": "bfloat16"}, architecture=kind
        )
    assert not (tmp_path / "run").exists()


def test_a_decoder_that_the_cache_cannot_follow_is_searched_without_it():
    kind = type("Uncached", (variants.WindowInDecode,), {"use_cache": False, "window": 2})
    model = kind(ModelConfig(30, 1, 1, d_model=8, d_ff=8, heads=2)).eval()
    at.check_model(model)
    source, limits = random_ids([5, 3, 4]).clamp(max=29), torch.tensor([9, 3, 6])
    assert beam_search(model, source, 1, limits=limits) == greedy_search(model, source, limits)
