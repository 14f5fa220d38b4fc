"""The taught code of the chapters on language models, against independent oracles."""

import copy

import numpy as np
import peft
import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

import annotated_transformer as at
from annotated_transformer.data.batches import Sentences
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.today.llama import Llama
from annotated_transformer.toolkit.hub.llama import _LAYER
from annotated_transformer.toolkit.runs.language import make_learner
from annotated_transformer.toolkit.settings import Recipe
from annotated_transformer.training.assistant import Conversations, answer_log_probs, dpo_loss
from annotated_transformer.training.language import NextToken, Windows, next_token_batch, text_loss
from annotated_transformer.training.lora import LoRA, add_lora, merge_lora
from annotated_transformer.training.power_laws import fit_power_law, fit_with_floor
from annotated_transformer.training.scale import make_updates
from tests.helpers import gradients
from tests.toolkit.hub.published import opened, publish


def llama():
    return Llama(ModelConfig(20, 2, d_model=16, d_ff=16, heads=4, dropout=0), groups=2)


@pytest.mark.parametrize(("size", "length", "tokens"), [(8, 4, 99), (101, 10, 30), (999, 7, 1)])
def test_an_epochs_windows_stay_in_the_text_and_never_overlap(size, length, tokens):
    windows = Windows(np.arange(size), length)
    epochs = [windows.epoch(tokens, 1, number) for number in range(30)]
    assert len({len(epoch) for epoch in epochs}) == 1
    for epoch in epochs:
        batches = [windows.batch(rows) for rows in epoch]
        labels = torch.cat([batch.labels for batch in batches])
        assert labels.equal(torch.cat([batch.target.flatten() for batch in batches]) + 1)
        assert len(labels.unique()) == len(labels) == sum(map(windows.count_labels, epoch))
    assert len({int(epoch[0][0]) % length for epoch in epochs}) > 1


@pytest.mark.parametrize("size", [2, 9, 10, 30])
def test_a_texts_loss_counts_each_token_but_the_first_once(size):
    model, ids = llama().requires_grad_(False), torch.randint(20, (size,))
    pieces = zip(ids[:-1].split(8), ids[1:].split(8), strict=True)
    wanted = sum(F.cross_entropy(model(x[None])[0], y, reduction="sum") for x, y in pieces)
    assert text_loss(model, ids.numpy(), 8) == pytest.approx(float(wanted), rel=1e-5)


@pytest.mark.parametrize("length", [8, 300])  # each kernel
def test_a_step_has_the_clipped_gradient_of_the_plain_loss(length):
    model, windows = llama(), Windows(np.random.default_rng(0).integers(20, size=2000), length)
    plain, (whole,) = copy.deepcopy(model), next(make_updates(windows, 3 * length, 9999, 0)).batches
    F.cross_entropy(plain(whole.target).flatten(0, 1), whole.labels).backward()
    assert torch.nn.utils.clip_grad_norm_(plain.parameters(), 0.01) > 0.01
    learner = make_learner(model, Recipe(optimizer="adamw", clip=0.01), torch.float32)
    learner(next(make_updates(windows, 3 * length, length, 0)), 0)
    assert_close(gradients(model), gradients(plain), rtol=1e-3, atol=1e-8)


def test_loras_gradients_and_its_merge_are_pefts(tmp_path):
    ours = at.load_pretrained(publish(tmp_path, "llama", num_key_value_heads=2)).network
    config = peft.LoraConfig(r=3, lora_alpha=3, target_modules="all-linear")
    theirs = peft.get_peft_model(opened("llama", tmp_path), config)
    add_lora(ours, 3)
    twins = []
    for name, adapter in ours.named_modules():
        if isinstance(adapter, LoRA):
            _, _, layer, part = name.split(".", 3)
            twin = theirs.base_model.model.get_submodule(f"model.layers.{layer}.{_LAYER[part]}")
            twins += [(adapter.a, twin.lora_A.default), (adapter.b, twin.lora_B.default)]
    for linear, twin in twins:
        linear.weight.data = twin.weight.data = 0.2 * torch.randn_like(linear.weight)
    for model in (ours, theirs):
        assert sum(weight.requires_grad for weight in model.parameters()) == len(twins) == 28
    ids = torch.randint(120, (3, 9))
    (NextToken(ours)(next_token_batch(ids)) / 24).backward()
    theirs(ids, labels=ids).loss.backward()
    for linear, twin in twins:
        assert_close(linear.weight.grad, twin.weight.grad, rtol=1e-3, atol=1e-5)
    before, merged = ours(ids), merge_lora(ours)
    assert not any(isinstance(module, LoRA) for module in merged.modules())
    assert_close(merged(ids), theirs.merge_and_unload()(ids).logits, rtol=0, atol=1e-3)
    assert ours(ids).equal(before)


def test_an_answers_log_probability_ignores_the_prompt_and_the_padding():
    model, rows = llama(), [[5, 0, 7, 8, 9], [3, 4, 0]]  # 0 is a token like any other
    marks = [[0, 0, 1, 0, 1], [0, 1, 1]]
    talks = Conversations(Sentences.of(rows), Sentences.of(marks))
    wanted = []
    for ids, marked in zip(rows, marks, strict=True):
        log_p = model(torch.tensor([ids]))[0].log_softmax(-1)
        wanted.append(sum(log_p[t - 1, ids[t]] for t in range(1, len(ids)) if marked[t]))
    assert_close(answer_log_probs(model, talks.batch(np.arange(2))), torch.stack(wanted))
    assert talks.count_labels(np.arange(2)) == 4


def test_the_closed_forms():
    loss = dpo_loss(torch.tensor([[-10.0, -13.0]]), torch.tensor([[-12.0, -9.0]]), 0.1)
    assert float(loss) == pytest.approx(np.log1p(np.exp(-0.6)))
    law = fit_power_law([1e3, 1e5, 1e9], [7 * c**-0.05 for c in (1e3, 1e5, 1e9)])
    assert (*law, law(1e12)) == pytest.approx((7, 0.05, 0, 7 * 1e12**-0.05))
    law = fit_with_floor([1, 10, 100, 1000], [1.5 + 2 * c**-0.3 for c in (1, 10, 100, 1000)])
    assert law == pytest.approx((2, 0.3, 1.5), rel=0.01)
