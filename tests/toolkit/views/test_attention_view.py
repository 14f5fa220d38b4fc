from xml.etree import ElementTree

import pytest
import torch
from matplotlib import image

import annotated_transformer as at
from annotated_transformer.model.attention import attention_weights
from annotated_transformer.model.multihead import split_heads
from annotated_transformer.toolkit.views import heatmaps
from annotated_transformer.toolkit.views.attention import head_colours, labels

HOSTILE = "</script><script>window.ran = 1</script> \"'&amp; $x$ {title} 你好"


@pytest.fixture(scope="module")
def translator(lab_run):
    return at.Translator.load(lab_run)


@pytest.fixture(scope="module")
def view(translator):
    return at.show_attention(translator, "The dog calls a cat.")


def test_the_weights_are_those_of_the_models_layers(translator, view):
    assert view.translation == translator.translate([view.text])[0]
    src, tgt = len(view.source), len(view.target)
    shapes = {"encoder": (2, 4, src, src), "decoder": (2, 4, tgt, tgt), "cross": (2, 4, tgt, src)}
    assert {kind: weights.shape for kind, weights in view.weights.items()} == shapes
    assert not view.weights["decoder"].triu(1).any()
    x = translator.model.embedding(torch.tensor(translator.subwords.encode([view.text])))
    first = translator.model.encoder.layers[0].self_attention
    wanted = attention_weights(split_heads(first.w_q(x), 4), first.keys_values(x)[0])[0]
    torch.testing.assert_close(view.weights["encoder"][0], wanted)


def test_labels_and_colours(translator):
    ids = translator.subwords.encode(["The dogen 你\x01"])[0]
    assert labels(translator.subwords, ids) == [
        "The",
        "dog",
        "-en",
        "␣",
        "你 1/3",
        "你 2/3",
        "你 3/3",
        "\\x01",
        "EOS",
    ]
    assert len(set(head_colours(32))) == 32


def test_every_control(page, view, tmp_path):
    view.save(tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    words, lines = page.locator("button.token"), page.locator("line")

    def drawn(weights):
        return int(((1000 * weights).round() >= 20).sum())

    assert words.all_inner_texts() == view.target
    assert lines.count() == drawn(view.weights["cross"][-1])
    page.get_by_label("Kind of attention").select_option("encoder")
    page.get_by_label("Layer").select_option("0")
    weights = view.weights["encoder"][0]
    assert (words.all_inner_texts(), lines.count()) == (view.source, drawn(weights))
    page.get_by_label("Head 1").click()
    assert lines.count() == drawn(weights[1:])
    page.get_by_role("button", name="none").click()
    page.get_by_label("Head 2").click()
    assert set(lines.evaluate_all("all => all.map(l => l.getAttribute('stroke'))")) == {
        head_colours(4)[1]
    }
    words.nth(2).hover()
    assert lines.count() == drawn(weights[1, 2])
    assert f"head 2: “{view.source[weights[1, 2].argmax()]}”" in page.inner_text(".status")

    page.mouse.move(0, 0)
    page.get_by_role("button", name="none").focus()
    for key in ("Tab", "ArrowDown"):
        page.keyboard.press(key)
    assert page.inner_text("button.picked") == view.source[1]
    page.keyboard.press("Escape")
    assert lines.count() == drawn(weights[1])
    page.get_by_label("View").select_option("map")
    shades = page.locator("td i").evaluate_all("all => all.map(i => Number(i.style.opacity))")
    assert shades == pytest.approx(weights[1].flatten().tolist(), abs=1e-3)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_it_keeps_the_layer_and_the_keyboards_place(page, view):
    page.set_content(f"{view._repr_html_()}<button>next</button>")
    page.get_by_label("Layer").select_option("0")
    page.get_by_label("Kind of attention").select_option("encoder")
    assert page.get_by_label("Layer").input_value() == "0"
    page.get_by_role("button", name="none").focus()
    for key in ("Tab", "ArrowDown", "Escape", "Tab"):
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.textContent") == "next"


def test_several_views_added_as_a_notebook_adds_them_and_text_stays_text(
    page, translator, view, tmp_path
):
    hostile = at.show_attention(translator, HOSTILE, translation=HOSTILE)
    add = "html => document.body.append(document.createRange().createContextualFragment(html))"
    for shown in (view, hostile):
        page.evaluate(add, shown._repr_html_())
    first, second = page.locator("attention-view").all()
    first.get_by_role("button", name="none").click()
    assert (first.locator("line").count(), second.locator("line").count() > 0) == (0, True)
    assert second.locator(".sentence").inner_text() == f"{HOSTILE} → {HOSTILE}"
    assert page.evaluate("window.ran") is None
    hostile.save(tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    assert (page.title(), page.evaluate("window.ran")) == (HOSTILE, None)


def test_it_works_in_a_sandboxed_frame(page, view):
    page.set_content("<iframe sandbox='allow-scripts'></iframe>")
    page.eval_on_selector("iframe", "(frame, html) => frame.srcdoc = html", view._repr_html_())
    assert (
        page.frame_locator("iframe").locator("button.token").nth(1).inner_text() == view.target[1]
    )


def test_pictures(command, lab_run, view, tmp_path):
    assert (
        command("attention", "The dog sleeps.", "--model", lab_run, "--out", tmp_path / "a.png")[0]
        == 0
    )
    assert image.imread(tmp_path / "a.png").std() > 0.05
    odd = ["$x$", "<b>", "你好", "$\\nonsense$", *view.source[4:]]
    at.AttentionView("", "", odd, view.target, view.weights).save(tmp_path / "a.svg", layer=1)
    assert set(odd) <= {
        text.strip() for text in ElementTree.parse(tmp_path / "a.svg").getroot().itertext()
    }


def test_a_missing_font_is_named(view, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(heatmaps.font_manager, "findSystemFonts", list)
    at.AttentionView("", "", ["你", *view.source[1:]], view.target, view.weights).save(
        tmp_path / "a.png"
    )
    assert "No installed font has 你" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (" ", ["a.html"], "is empty"),
        ("dog " * 200, ["a.html"], "at most 128"),
        ("A dog.", ["a.pdf"], ".png or .svg"),
        ("A dog.", ["no/a.html"], "cannot write"),
        ("A dog.", ["a.png", "--layer=9"], "from 1 to 2"),
    ],
)
def test_refusals(command, lab_run, tmp_path, text, flags, message):
    status, _, error = command(
        "attention", text, "--model", lab_run, "--out", tmp_path / flags[0], *flags[1:]
    )
    assert (status, message in error, list(tmp_path.iterdir())) == (2, True, [])


def test_plain_weights_are_shown_with_their_tokens(page, tmp_path):
    weights = torch.randn(2, 3, 2, 4, requires_grad=True).softmax(dim=-1)
    queries, keys = ["<b>$x</b>", "dog"], ["a", "b", "c", "d"]
    view = at.show_attention([layer[None] for layer in weights], queries, keys)
    assert torch.equal(view.weights["given"], weights)
    for name in ("a.html", "a.svg"):
        view.save(tmp_path / name)
    assert queries[0] in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    page.goto((tmp_path / "a.html").as_uri())
    assert page.locator("button.token").all_inner_texts() == queries
    page.get_by_label("View").select_option("map")
    shades = page.locator("td i").evaluate_all("all => all.map(i => Number(i.style.opacity))")
    assert shades == pytest.approx(weights[1].permute(1, 2, 0).flatten().tolist(), abs=1e-3)
    assert at.show_attention(torch.eye(2).numpy(), queries).weights["given"].shape == (1, 1, 2, 2)


@pytest.mark.parametrize(
    ("weights", "tokens", "message"),
    [
        ("tatoeba-en-de", "A dog.", "Translator.load"),
        (torch.eye(2), "a b", "list of tokens"),
        (torch.eye(3), ["a", "b"], "3 queries, but there are 2"),
        (torch.eye(2, 3), ["a", "b"], "3 keys, but there are 2"),
        (-torch.eye(2), ["a", "b"], "after the softmax"),
        (torch.full((2, 2), torch.nan), ["a", "b"], "from 0 to 1"),
        (torch.ones(2, 2, 2, 2, 2), ["a", "b"], "one sentence"),
        (torch.eye(129), ["a"] * 129, "at most 128"),
    ],
)
def test_plain_weights_that_cannot_be_shown(weights, tokens, message):
    with pytest.raises(at.InputError, match=message):
        at.show_attention(weights, tokens)
