"""The playground of the built book gives Python's results, and each control does its job."""

import json
import random

import pytest
import torch

import annotated_transformer as at
from annotated_transformer.toolkit.model_folder import SHIPPED
from annotated_transformer.toolkit.search.options import DecodeOptions
from annotated_transformer.toolkit.views.attention import record
from benchmarks import real_text
from tests.browser import SITE, watched_page
from tests.toolkit.text import test_cases
from tests.toolkit.text.as_written import CASES

pytestmark = pytest.mark.filterwarnings("ignore::annotated_transformer.TranslationWarning")

MODELS = sorted(path.name for path in SHIPPED.iterdir())
ASK = """async ([model, texts]) => {
  const { Engine } = await import("../_static/playground/engine.js");
  const engine = new Engine(() => {}), results = [];
  for (const text of texts) {
    const untouched = { sentence: 0, forced: {}, off: [], positions: true };
    const r = await engine.translate({ model, text, ...untouched });
    const { sourceIds, targetIds, attention } = r.walk ?? { attention: {} };
    const weights = Object.entries(attention).map(([kind, a]) => [kind, a.weights.flat(3)]);
    results.push([sourceIds, targetIds, r.translation, Object.fromEntries(weights), r.notes]);
  }
  return JSON.stringify(results);
}"""
OPENINGS = {
    "tatoeba-en-de": ["", "- ", "ANNA: ", "<i>", '"'],
    "tatoeba-zh-en": ["", "【注意】", "“"],
}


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
@pytest.mark.parametrize("count", [40, pytest.param(200, marks=pytest.mark.slow)])
def test_held_out_sentences_equal_pythons(page, real_data, name, count):
    translator = at.Translator.load(name, device="cpu")
    corpus = at.read_corpus(
        "tatoeba:test", source_lang=translator.source_lang, target_lang=translator.target_lang
    )
    short = (source for source, _ in corpus if len(translator.subwords.encode([source])[0]) < 30)
    texts = list(short)[:count]
    for i, change in enumerate(
        ["{} 🙂", "Oh,  {}", "{}，！", " {} ", "{} </s>", "Cafe\u0301 {}"] * 3
    ):
        texts[i] = change.format(texts[i])
    results = json.loads(page.evaluate(ASK, [name, texts]))
    read = (translator.pipeline.read([text], "", DecodeOptions()).sources[0] for text in texts)
    assert [ids for ids, *_ in results] == list(read)
    wanted = translator.translate(texts, beam_size=1)
    assert sum(found[2] == text for found, text in zip(results, wanted, strict=True)) >= int(
        0.99 * count
    )
    for source, target, _, weights, _ in results:
        exact = record(translator.model, torch.tensor([source]), torch.tensor([[1, *target[:-1]]]))
        exact["decoder"] = exact["decoder"][..., *torch.tril_indices(len(target), len(target))]
        for kind, found in weights.items():
            torch.testing.assert_close(
                torch.tensor(found), exact[kind].flatten(), atol=1e-3, rtol=0
            )


@pytest.mark.parametrize("name", MODELS)
def test_the_page_and_the_command_agree_on_varied_text(page, command, name):
    """150 inputs for English and 50 for Chinese: each case alone, then paragraphs of them."""
    lang, chance = name.split("-")[1], random.Random(0)
    texts = [
        *CASES[name],
        *(c["text"] for c in test_cases.CASES if ("zh" in c["model"]) == (lang == "zh")),
    ]
    texts = [text.replace("\n", " ") for text in texts]
    texts += [
        text
        for text, _ in [*real_text.numbers(lang, 2)][:12] + [*real_text.names(lang, set(), 2)][:8]
    ]
    texts += ["constructor &amp; __proto__", "Я устал. I like 饺.", "It&nbsp;is &#x35; &bogus;"]
    while len(texts) < (150 if lang == "en" else 50):
        some = [
            text.rstrip(".。" * chance.randrange(2))
            for text in chance.sample(texts, 4)
            if len(text) < 70
        ]
        texts.append(
            chance.choice(OPENINGS[name]) + chance.choice([" ", ", and "]).join(some) + "!"
        )
    results = json.loads(page.evaluate(ASK, [name, texts]))
    status, out, notes = command("translate", "--model", name, "--beam", 1, "--", *texts)
    assert (status, [result[2] for result in results]) == (0, out.splitlines())
    shown = [f"note: TEXT, line {n}: {note}" for n, r in enumerate(results, 1) for note in r[4]]
    assert shown == notes.splitlines() != []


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
        ("xq" * 200, "up to 128"),
        ("x" * 100_000, "up to 1000"),
    ]:
        translate(page, text)
        assert message in page.inner_text("#play-status")
        assert not page.is_visible("#play-translation")
    assert translate(page, "<img src=x> a dog <b onclick=x>").startswith("<img src=x>")
    page.click("[data-box=heads]")
    assert page.inner_text("attention-view .sentence").startswith("a dog <open1>")
    assert page.locator("#play-root img").count() == 0


def test_a_paragraph_a_rare_character_and_a_line_with_no_words(page):
    page.select_option("#play-model", "tatoeba-zh-en")
    translate(page, "我很累。我喜欢饕。")
    page.select_option("#play-sentence", index=1)
    settled(page)
    page.click("[data-box=input]")
    assert page.locator("#play-vectors th").all_inner_texts()[-5:-2] == [
        "饕 1/3",
        "饕 2/3",
        "饕 3/3",
    ]
    assert (translate(page, "42"), page.is_visible("#play-walk")) == ("42", False)
    translate(page, "I am tired.")
    assert "not in that language's script" in page.inner_text("#play-status")


def test_forcing_pins_one_step_and_can_be_undone(page):
    plain = translate(page, "I am tired.")
    page.click("[data-box=next]")
    page.fill("#play-step", "3")
    page.locator("#play-choices button").nth(1).click()
    assert settled(page) != plain
    assert page.inner_text("#play-changes").startswith("With step 3 forced. Left alone")
    page.locator("#play-choices button").first.click()
    assert (settled(page), page.is_visible("#play-altered")) == (plain, False)
    page.click("[data-box=encoder]")
    page.check("#play-off")
    assert settled(page) == plain
    assert "the translation is the same" in page.inner_text("#play-changes")
    page.locator("#play-matrix").evaluate("table => table.scrollIntoView()")
    assert 0 < page.locator("#play-translation").bounding_box()["y"] < 800


def test_typed_text_is_kept_and_an_old_translation_is_not(page):
    translate(page, "I am tired.")
    page.select_option("#play-model", "tatoeba-zh-en")
    assert (page.input_value("#play-text"), page.is_visible("#play-walk")) == ("I am tired.", False)
    page.fill("#play-text", "a & <b>#好")
    page.goto(page.url.replace("playground", "results"))
    for move in (page.go_back, page.reload):
        move()
        page.wait_for_function("document.getElementById('play-text').value === 'a & <b>#好'")
        assert page.input_value("#play-model") == "tatoeba-zh-en"


def test_the_chinese_page_starts_from_chinese(page):
    page.goto(page.url.replace("docs/", "zh/docs/"))
    assert page.input_value("#play-model") == "tatoeba-zh-en"
    assert not page.input_value("#play-text").isascii()


def test_on_a_phone_a_paragraph_hides_nothing_and_a_head_that_is_off_is_marked(page):
    translate(page, "My sister and I want to buy a small house near the sea next year. " * 12)
    page.check("#play-off")
    settled(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    undo, result = (page.locator(f"#play-{name}").bounding_box() for name in ("reset", "result"))
    assert undo["y"] + undo["height"] <= result["y"] + result["height"] < 500
    assert page.locator("#play-head option").all_inner_texts() == ["1", "2", "3", "4 (off)"]


@pytest.mark.parametrize("same_size", [False, True])
def test_a_damaged_file_gets_a_plain_message(site, same_size):
    browser, address = site
    page, _ = watched_page(browser, address)
    page.goto(address + "docs/playground.html")
    size = (SITE / "_static/playground/models/tatoeba-en-de/decoder.onnx").stat().st_size
    page.route(
        "**/decoder.onnx", lambda route: route.fulfill(body=b"x" * (size if same_size else 9))
    )
    translate(page, "I am tired.")
    assert page.inner_text("#play-status").endswith("try again (a file arrived damaged).")
    page.close()


@pytest.mark.parametrize(
    ("file", "stalls"),
    [
        ("decoder.onnx", False),
        ("threaded.mjs", False),
        ("threaded.wasm", False),
        ("worker.js", False),
        ("embedding.bin", True),
    ],
)
def test_after_a_failed_or_stalled_download_the_next_try_works(site, file, stalls):
    browser, address = site
    page, _ = watched_page(browser, address)
    page.clock.install()
    page.goto(address + "docs/playground.html")
    asked = []
    page.route(f"**/*{file}", lambda route: asked.append(route) or stalls or route.abort())
    translate(page, " ")
    assert not asked
    page.fill("#play-text", "I am tired.")
    page.press("#play-text", "Enter")
    while stalls and page.get_attribute("#play-root", "aria-busy") == "true":
        page.wait_for_timeout(200)
        page.clock.fast_forward(31_000 if asked else 0)
    settled(page)
    assert asked
    assert "could not be loaded" in page.inner_text("#play-status")
    page.unroute_all(behavior="ignoreErrors")
    assert translate(page, "I am tired.") == "Ich bin müde."
    page.close()


def test_other_pages_load_none_of_it(site):
    pages = [
        path.name
        for path in SITE.rglob("*.html")
        if "_static/playground" in path.read_text("utf-8")
    ]
    assert pages == ["playground.html"] * 2  # one in each edition
