"""The figure of the whole pass: every number, every gradient and every sum, beside PyTorch's."""

import math
import re

import pytest
import torch
from torch.nn import functional as F

from annotated_transformer.course import example
from annotated_transformer.course.interactive.data import STAGES
from tests.course.test_interactive import STICKING_OUT, markup, page, phone, press, status

__all__ = ["page", "phone"]
SOURCE, TARGET = example.ids("the dog sleeps")[0], example.ids("BOS der Hund schläft")[0]
LABELS = example.ids("der Hund schläft EOS")[0]
TABLES = """figure => Object.fromEntries([...figure.querySelectorAll("table")].map((table) => [
  table.dataset.name, [...table.querySelectorAll("[role=gridcell]")].map((cell) => cell.textContent)
]))"""
EVERY_SUM = """figure => [...figure.querySelectorAll("[role=gridcell]")].map((cell) => {
  cell.click();
  const framed = (look) => [...figure.querySelectorAll(look)].map((one) => one.textContent);
  return [cell.textContent, ...framed(".sums span"), framed(".input"), framed(".made button")];
})"""


def traced():
    """Every table, from tensors that autograd follows. They must amount to the real model."""
    model, kept = example.model().double(), {}

    def keep(name, x):
        x.retain_grad()
        kept[name] = x
        return x

    def times(x, stage, name):
        return x @ keep(f"{stage}.{name}", model.get_parameter(f"{STAGES[stage]}.{name}.weight").T)

    def add_norm(stage, x, change):
        total = keep(f"{stage}.sum", x + keep(f"{stage}.output", change))
        both = torch.stack([total.mean(1), (total.var(1, correction=0) + 1e-5).sqrt()], dim=1)
        mean, deviation = keep(f"{stage}.statistics", both).split(1, dim=1)
        return keep(f"{stage}.norm", (total - mean) / deviation)

    def attend(stage, x, context, causal=False):
        q, k, v = (
            keep(f"{stage}.{name}", times(x if name == "q" else context, stage, f"w_{name}"))
            for name in "qkv"
        )
        heads, hidden = [], torch.ones(len(q), len(k)).triu(1).bool() & causal
        for n, (q_, k_, v_) in enumerate(zip(*(t.chunk(2, 1) for t in (q, k, v)), strict=True)):
            scores = keep(
                f"{stage}.scores_{n}", (q_ @ k_.T / 2**0.5).masked_fill(hidden, -math.inf)
            )
            heads.append(keep(f"{stage}.weights_{n}", scores.softmax(1)) @ v_)
        return add_norm(stage, x, times(keep(f"{stage}.heads", torch.cat(heads, 1)), stage, "w_o"))

    def feed(stage, x):
        on = keep(f"{stage}.relu", keep(f"{stage}.hidden", times(x, stage, "w_1")).relu())
        return add_norm(stage, x, times(on, stage, "w_2"))

    table = keep("input.table", model.embedding.weight)
    positions = keep("input.positions", model.embedding.positions(0, 4).clone().requires_grad_())
    x = keep("input.x", 2 * table[SOURCE] + positions[:3])
    y = keep("input.y", 2 * table[TARGET] + positions)
    x = feed("encoder_feed", attend("encoder_self", x, x))
    y = feed("decoder_feed", attend("decoder_cross", attend("decoder_self", y, y, True), x))
    p = keep("end.probabilities", keep("end.logits", table @ y.T).softmax(0))
    keep("end.loss", keep("end.nll", -p[LABELS, range(4)].log()).mean()).backward()

    real = example.model().double()
    F.cross_entropy(logits := real(SOURCE[None], TARGET[None])[0], LABELS).backward()
    torch.testing.assert_close(kept["end.logits"].T, logits)
    for ours, theirs in zip(model.parameters(), real.parameters(), strict=True):
        if ours.dim() == 2:
            torch.testing.assert_close(ours.grad, theirs.grad)
    return kept


def value(text):
    for sign, python in {"−": "-", "×": "*", "÷": "/", "²": "**2", "√2": "2**.5"}.items():
        text = text.replace(sign, python)
    return eval(text.replace("√", "sqrt").replace("∞", "inf"), vars(math).copy())


def test_every_number_and_its_gradient_are_pytorchs(page):
    page.set_content(markup("pass"))
    wanted, figure = traced(), page.locator(".figure")
    values = figure.evaluate(TABLES)
    page.get_by_role("checkbox").check()
    gradients = figure.evaluate(TABLES)
    assert values.keys() == wanted.keys()
    for name, x in wanted.items():
        assert [*map(value, values[name])] == pytest.approx(x.flatten().tolist(), abs=0.0051), name
        found = [*map(value, gradients[name])]
        assert found == pytest.approx(x.grad.flatten().tolist(), abs=0.00051), name


def test_every_sum_adds_up_and_its_inputs_are_framed(page):
    page.set_content(markup("pass"))
    sums = page.locator(".figure").evaluate(EVERY_SUM)
    assert len(sums) == sum(x.numel() for x in traced().values())
    for shown, made, used, framed, linked in sums:
        assert re.match(rf"{re.escape(shown)} ", made)
        assert set(framed) == set(linked)
        for line, rounding in [(made, 0.04), (used, 0.006)]:
            if " = " in line:
                result, formula = map(value, line.split(" = "))
                assert formula == pytest.approx(result, abs=rounding), line


def test_a_walk_by_keyboard_and_by_touch(page):
    page.set_content(markup("pass"))
    assert status(page).startswith("Output: loss")
    press(page, "Tab", "Tab", "Tab", "Tab", "Enter")  # past Back, the tick box and the tables
    assert status(page) == "Output: −log P(label), row der, column value"
    press(page, "Tab", "Enter", "Tab", "Enter", "ArrowDown", "ArrowRight")
    assert status(page) == "Output: logits, row Hund, column der"
    press(page, "Home", "PageDown", "PageDown", "ArrowRight")
    assert status(page) == "Embeddings: source X, row the, column 1"
    page.locator(".made button").first.tap()
    assert status(page) == "Embeddings: embedding table E, row the, column 1"
    page.locator(".used button").last.tap()
    assert status(page) == "Output: logits, row the, column schläft"
    pane, chosen = (page.locator(x).bounding_box() for x in (".pane", "[aria-selected=true]"))
    assert pane["y"] <= chosen["y"] <= pane["y"] + pane["height"] - chosen["height"]
    page.get_by_role("button", name="Back").tap()
    assert status(page) == "Embeddings: embedding table E, row the, column 1"
    assert page.locator(".figure").evaluate(STICKING_OUT) == []
