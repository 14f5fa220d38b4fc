"""`show_attention`: every head's weights for one sentence."""

import colorsys
import html
import io
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path

import torch
from torch import Tensor

from annotated_transformer.data.subwords import Subwords
from annotated_transformer.errors import InputError
from annotated_transformer.model.attention import attention_weights
from annotated_transformer.model.masks import Attend
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import BOS, EOS
from ..corpus.pairs import check_text
from ..families import family_of
from ..i18n import in_chinese, lang_attribute, messages, translate
from ..pretrained import Pretrained
from ..search import search
from ..search.options import DecodeOptions
from ..system.files import user_path, write_bytes, writing_to
from ..text.normaliser import normalise
from ..translator import Translator
from . import pretrained
from .heatmaps import heatmaps
from .raw_weights import MAX_TOKENS, plain_weights, visible, within
from .style import COLOURS

SCRIPT = Path(__file__).with_name("attention.js")
_MESSAGES = Path(__file__).with_name("zh.po")
tr = partial(translate, _MESSAGES)
_HEADS = [*COLOURS, "#7B52D6", "#D6164E", "#5FD13A", "#8A4B1F"]
_PAGE = """<!doctype html>
<html{lang}><head><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><link rel="icon" href="data:,"></head>
<body>{view}</body></html>
"""


@torch.no_grad()
def record(model: Transformer, source: Tensor, target: Tensor) -> dict[str, Tensor]:
    """Each kind's weights, as (layers, batch, heads, queries, keys)."""
    seen = []

    def kernel(mask: Tensor) -> Attend:
        def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
            seen.append(attention_weights(q, k, mask))
            return seen[-1] @ v

        return attend

    if own := getattr(model, "attention_maps", None):  # a model that does not use the kernel
        seen, depth = own(source, target), model.config.encoder_layers
    else:
        memory = model.encode(source, kernel)
        depth = len(seen)
        model.decode(target, memory, kernel)
    kinds = {"encoder": seen[:depth], "decoder": seen[depth::2], "cross": seen[depth + 1 :: 2]}
    return {kind: torch.stack(layers).float().cpu() for kind, layers in kinds.items() if layers}


def labels(subwords: Subwords, ids: list[int]) -> list[str]:
    """Tokens as a reader would name them: `-en` continues a word, `🙂 2/4` is a byte of 🙂."""
    names = []
    for is_byte, run in groupby(ids, search.byte_ids(subwords).__contains__):
        members = list(run)
        if is_byte:
            for character in bytes(map(search.BYTES.index, members)).decode(
                errors="surrogateescape"
            ):
                size = len(character.encode(errors="surrogateescape"))
                names += [character + f" {n + 1}/{size}" * (size > 1) for n in range(size)]
            continue
        for i, piece in zip(members, subwords.pieces(members), strict=True):
            continues = piece[0].isalpha() and piece[0] < "\u2e80"  # later scripts have no spaces
            names.append(
                {BOS: "BOS", EOS: "EOS"}.get(i) or "-" * continues + piece.lstrip("▁") or "␣"
            )
    return [visible(name) for name in names]


def head_colours(heads: int) -> list[str]:
    """Twelve chosen colours, then hues that lie as far as they can from those before."""
    more = (colorsys.hls_to_rgb(head * 0.618 % 1, 0.45, 0.7) for head in range(len(_HEADS), heads))
    return _HEADS[:heads] + ["#" + bytes(round(255 * x) for x in rgb).hex() for rgb in more]


@dataclass(frozen=True)
class AttentionView:
    """What `show_attention` returns. A notebook shows it as an interactive view.

    `weights` maps `"encoder"`, `"decoder"` and `"cross"` to a tensor of (layers, heads, queries,
    keys). `source` and `target` name the tokens, each ending in EOS. Query t of the decoder
    has read BOS and the tokens before `target[t]`, and is about to write `target[t]`.

    For plain weights, and for a model with one stack, the one kind is `"given"`, with `target` as
    its queries and `source` as its keys.
    """

    text: str
    translation: str
    source: list[str]
    target: list[str]
    weights: dict[str, Tensor] = field(repr=False)

    def _axes(self) -> dict[str, tuple[list[str], list[str]]]:
        read = ["BOS", *self.target[:-1]]
        axes = {
            "cross": (self.target, self.source),
            "encoder": (self.source, self.source),
            "decoder": (read, read),
            "given": (self.target, self.source),
        }
        return {kind: tokens for kind, tokens in axes.items() if kind in self.weights}

    def _colours(self) -> list[str]:
        return head_colours(max(weights.size(1) for weights in self.weights.values()))

    def _repr_html_(self) -> str:
        kinds = {
            kind: {
                "queries": queries,
                "keys": keys,
                "thousandths": (1000 * self.weights[kind]).round().int().tolist(),
            }
            for kind, (queries, keys) in self._axes().items()
        }
        data = {
            "text": self.text,
            "translation": self.translation,
            "colours": self._colours(),
            "kinds": kinds,
        }
        if in_chinese():
            data["words"] = messages(_MESSAGES)
        # Users' text travels only inside this escaped attribute, and is shown with textContent.
        packed = html.escape(json.dumps(data, separators=(",", ":")))
        fallback = tr(
            "This view of attention needs JavaScript. In Jupyter, run or trust the notebook."
        )
        element = (
            f'<attention-view{lang_attribute()} data-view="{packed}">{fallback}</attention-view>'
        )
        return f"{element}<script>{SCRIPT.read_text('utf-8')}</script>"

    def save(self, path: str | os.PathLike[str], *, layer: int | None = None) -> None:
        """Write the interactive view as `.html`, or heat maps of one layer as `.png` or `.svg`.

        Args:
            path: The file. Its ending chooses the format.
            layer: For pictures, the layer, from 1. The default is the last.
        """
        path = user_path(path, "the file")
        kind = path.suffix.lower()[1:]
        if kind in ("html", "htm"):
            content = _PAGE.format(
                lang=lang_attribute() or ' lang="en"',
                title=html.escape(self.text or tr("Attention")),
                view=self._repr_html_(),
            ).encode()
        elif kind in ("png", "svg"):
            deepest = max(map(len, self.weights.values()))
            if layer is not None and layer not in range(1, deepest + 1):
                raise InputError(f"the layer must be from 1 to {deepest}, not {layer!r}")
            picture = io.BytesIO()
            heatmaps(picture, kind, self.weights, self._axes(), self._colours(), layer)
            content = picture.getvalue()
        else:
            raise InputError(f"{path}: the name must end in .html, .png or .svg")
        with writing_to(path):
            write_bytes(path, content)


def show_attention(
    translator: Translator | Pretrained | Tensor | Sequence[Tensor],
    text: str | Sequence[str],
    translation: str | Sequence[str] | None = None,
) -> AttentionView:
    """See where every head looks: as a model translates one sentence, or in weights of your own.

    The two forms are `show_attention(translator, text)` and `show_attention(weights, tokens)`.

    Args:
        translator: A `Translator`, or a `Pretrained` model. Or else weights from 0 to 1, shaped
            (queries, keys), (heads, queries, keys) or (layers, heads, queries, keys). A list of
            layers will do.
        text: The sentence, of at most 128 subwords. With weights, the list of the queries' tokens.
        translation: A translation to hand the decoder; the default is the model's own. With
            weights, the list of the keys' tokens, if they are not the queries'.
    """
    if not isinstance(translator, Translator | Pretrained):
        weights, queries, keys = plain_weights(translator, text, translation)
        return AttentionView("", "", keys, queries, {"given": weights})
    if not isinstance(text, str) or not isinstance(translation, str | None):
        raise InputError("with a model, the sentence and its translation are strings")
    if isinstance(translator, Pretrained):
        return AttentionView(text, *pretrained.attention_of(translator, text, translation))
    return _translating(translator, text, translation)


def _translating(translator: Translator, text: str, translation: str | None) -> AttentionView:
    def encoded(sentence: str, place: str) -> list[int]:
        return within(MAX_TOKENS, search.encode(translator.stored, sentence, place), place)

    check_text(text, "the sentence")
    source = encoded(normalise(text, translator.pipeline.rules), "the sentence")
    if len(source) == 1:
        raise InputError("the sentence is empty")
    if translation is None:  # the very tokens that it wrote, which encoding might split otherwise
        ((written,),) = search.ranked(translator.stored, [source], DecodeOptions())
        target = [*written.ids[: MAX_TOKENS - 1], EOS]
    else:
        target = encoded(translation, "the translation")
    device, subwords = translator.model.embedding.weight.device, translator.subwords
    inputs = (torch.tensor([ids], device=device) for ids in (source, [BOS, *target[:-1]]))
    model = translator.model.eval()
    if (family := family_of(model)).uses_kernel:
        weights = {kind: found[:, 0] for kind, found in record(model, *inputs).items()}
    else:
        weights = pretrained.record(model, *inputs)
    source = [*family.prefix, *source]
    return AttentionView(
        text, subwords.decode(target), labels(subwords, source), labels(subwords, target), weights
    )
