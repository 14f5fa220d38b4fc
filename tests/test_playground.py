"""The playground of the built book gives Python's results, and each control does its job."""

import json

import pytest
import torch

import annotated_transformer as at
from annotated_transformer._model_folder import SHIPPED
from annotated_transformer.views._attention import record
from tests.browser import SITE, watched_page

MODELS = sorted(path.name for path in SHIPPED.iterdir())
ASK = """async ([model, texts]) => {
  const { Engine } = await import("../_static/playground/engine.js");
  const engine = new Engine(() => {}), results = [];
  for (const text of texts) {
    const r = await engine.translate({ model, text, forced: [], off: [], positions: true });
    const weights = Object.entries(r.attention).map(([kind, a]) => [kind, a.weights.flat(3)]);
    results.push([r.sourceIds, r.targetIds, r.translation, Object.fromEntries(weights)]);
  }
  return JSON.stringify(results);
}"""


@pytest.fixture
def page(site):
    browser, address = site
    opened, problems = watched_page(browser, address, viewport={"width": 375, "height": 800})
    opened.goto(address + "docs/playground.html")
    yield opened
    opened.close()
    assert problems == []


def settled(page):
    page.wait_for_selector("#play-root[aria-busy=false]", timeout=120_000)
    return page.inner_text("#play-translation")


def translate(page, text):
    page.fill("#play-text", text)
    page.press("#play-text", "Enter")
    return settled(page)


def matrix(page):
    return page.locator("#play-matrix tbody tr").evaluate_all(
        "rows => rows.map(r => [...r.querySelectorAll('td')].map(c => c.textContent))"
    )


def numbers(page):
    return torch.tensor([[float(cell) for cell in row] for row in matrix(page)])


@pytest.mark.parametrize("name", MODELS)
def test_200_held_out_sentences_equal_pythons(page, real_data, name):
    translator = at.Translator.load(name, device="cpu")
    corpus = at.read_corpus(
        "tatoeba:test", source_lang=translator.source_lang, target_lang=translator.target_lang
    )
    texts = [source for source, _ in corpus if len(translator.subwords.encode([source])[0]) < 30][
        :200
    ]
    for i, change in enumerate(
        ["{} 🙂", "Oh,  {}", "{}，！", " {} ", "{} </s>", "Cafe\u0301 {}"] * 3
    ):
        texts[i] = change.format(texts[i])
    results = json.loads(page.evaluate(ASK, [name, texts]))
    assert [ids for ids, *_ in results] == [translator._encode(text, "") for text in texts]
    wanted = translator.translate(texts, beam_size=1)
    assert sum(found[2] == text for found, text in zip(results, wanted, strict=True)) >= 198
    for source, target, _, weights in results:
        exact = record(translator.model, torch.tensor([source]), torch.tensor([[1, *target[:-1]]]))
        exact["decoder"] = exact["decoder"][..., *torch.tril_indices(len(target), len(target))]
        for kind, found in weights.items():
            torch.testing.assert_close(
                torch.tensor(found), exact[kind].flatten(), atol=1e-3, rtol=0
            )


def test_every_control(page):
    translator, text = (
        at.Translator.load("tatoeba-en-de", device="cpu"),
        "I have given the book to my sister.",
    )
    plain = translate(page, text)
    assert plain == translator.translate([text], beam_size=1)[0]
    view = at.show_attention(translator, text, plain)

    for kind in ("cross", "encoder", "decoder"):
        page.click(f"[data-box={kind}]")
        for name, choice in [("layer", "2"), ("head", "3"), ("stage", "weights")]:
            page.select_option(f"#play-{name}", choice)
        torch.testing.assert_close(numbers(page), view.weights[kind][1, 2], atol=0.006, rtol=0)
    page.select_option("#play-stage", "mask")
    assert matrix(page)[1][:3] == ["0", "0", "−∞"]
    page.click("[data-box=encoder]")
    page.select_option("#play-stage", "scores")
    scores = numbers(page)
    page.select_option("#play-stage", "scaled")
    torch.testing.assert_close(
        scores / translator.model.config.head_sizes()[0] ** 0.5, numbers(page), atol=0.15, rtol=0
    )
    torch.testing.assert_close(
        numbers(page).softmax(-1), view.weights["encoder"][1, 2], atol=0.04, rtol=0
    )
    assert page.locator("[data-stage]:visible .katex").count() == 1

    page.click("[data-box=cross]")
    for layer in range(translator.model.config.decoder_layers):
        for head in range(translator.model.config.heads):
            page.select_option("#play-layer", index=layer)
            page.select_option("#play-head", index=head)
            page.check("#play-off")
    deaf = settled(page)
    for layer in translator.model.decoder.layers:
        layer.cross_attention.w_o.weight.data.zero_()
    assert plain != deaf == translator.translate([text], beam_size=1)[0]
    assert plain in page.inner_text("#play-changes")
    page.click("#play-reset")
    assert settled(page) == plain

    page.click("[data-box=input]")
    assert page.locator("#play-vectors th").all_inner_texts() == view.source
    page.focus("#play-positions")
    page.keyboard.press("Space")
    translator = at.Translator.load("tatoeba-en-de", device="cpu")
    translator.model.embedding.positions.table.zero_()
    assert settled(page) == translator.translate([text], beam_size=1)[0]
    page.keyboard.press("Space")
    assert settled(page) == plain

    page.click("[data-box=next]")
    page.focus("#play-step")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#play-so-far") == f"BOS {view.target[0]}"
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    forced = page.locator("#play-choices button").nth(1)
    assert settled(page).startswith(f"{view.target[0]} {forced.locator('span').first.inner_text()}")
    assert forced.get_attribute("aria-pressed") == "true"

    page.click("[data-box=heads]")
    assert page.locator("attention-view line").count() > 10
    for box in ("input", "cross", "next", "heads"):
        page.click(f"[data-box={box}]")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_menu_changes_the_model_and_offers_its_example(page):
    for name in reversed(MODELS):
        page.select_option("#play-model", name)
        text = page.input_value("#play-text")
        assert text.isascii() == (name == "tatoeba-en-de")
        page.click("#play-go")
        assert [settled(page)] == at.Translator.load(name).translate([text], beam_size=1)


def test_bad_input_gets_a_plain_message_and_markup_stays_text(page):
    for text, message in [
        ("  ", "Type a sentence"),
        ("dog " * 50, "up to 40"),
        ("x" * 100_000, "up to 40"),
    ]:
        translate(page, text)
        assert message in page.inner_text("#play-status")
    translate(page, "<img src=x> $x$")
    page.click("[data-box=heads]")
    assert page.inner_text("attention-view .sentence").startswith("<img src=x> $x$")
    assert (page.inner_text("#play-status"), page.locator("#play-root img").count()) == ("", 0)


def test_a_failed_load_says_so_and_can_be_tried_again(site):
    browser, address = site
    page, _ = watched_page(browser, address)
    page.goto(address + "docs/playground.html")
    page.route("**/decoder.onnx", lambda route: route.fulfill(status=404))
    translate(page, "Hello.")
    assert "could not be loaded" in page.inner_text("#play-status")
    page.unroute("**/decoder.onnx")
    assert translate(page, "Hello.")
    page.close()


def test_other_pages_load_none_of_it(site):
    pages = [
        path.name
        for path in SITE.rglob("*.html")
        if "_static/playground" in path.read_text("utf-8")
    ]
    assert pages == ["playground.html"]
