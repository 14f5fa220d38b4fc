"""`load_pretrained`: a published model, or a language model's run, in the book's layers."""

import operator
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, takewhile
from typing import Any, cast, overload

import torch
from torch import Tensor

from annotated_transformer.data.batches import Sentences
from annotated_transformer.decoding.beam import in_batches
from annotated_transformer.decoding.cache import Stepper
from annotated_transformer.errors import InputError
from annotated_transformer.model.kernels import fused
from annotated_transformer.today.bert import Bert
from annotated_transformer.today.gpt2 import Choose, LanguageModel, continuation, sampler
from annotated_transformer.today.t5 import T5
from annotated_transformer.training.learning import BOS
from . import settings as package_settings
from .corpus.pairs import check_text
from .corpus.texts import checked_messages
from .hub import loading
from .hub.chat import ChatTemplate
from .hub.config import HubConfig
from .hub.repository import Repository
from .search.options import decode_options
from .system.device import resolve_device

_BATCH_TOKENS = 2048  # each has a logit for the whole vocabulary
Network = LanguageModel | Bert | T5


class Pretrained:
    """A model with its tokenizer. Get one from `load_pretrained`, or from `train`.

    Ids are the published ones. A special token in a text, such as `[MASK]`, is read as that token.
    """

    def __init__(self, network: Network, source: Repository, settings: HubConfig) -> None:
        self._network, self.source, self._credit = network, source, source.credit()
        self.tokenizer = loading.open_tokenizer(source, settings, network)
        if source.folder:  # it may be gone by the first chat
            with suppress(InputError):
                self.template = ChatTemplate(source, self.tokenizer)

    @cached_property
    def template(self) -> ChatTemplate:
        return ChatTemplate(self.source, self.tokenizer)

    @property
    def network(self) -> Network:
        """The book's class that it runs in, with gradients off. A `T5` takes each id plus 1."""
        return self._network

    @property
    def credit(self) -> str:
        """Its name, its authors and its licence."""
        return self._credit

    def __repr__(self) -> str:
        size = sum(weight.numel() for weight in self.network.parameters())
        return f"<{type(self.network).__name__}, {size:,} parameters: {self.credit}>"

    def encode(self, text: str) -> list[int]:
        """The ids that the model reads for `text`, with any that its tokenizer puts around it."""
        return self.tokenizer.encode(text, "the text", self.network.config.positions)

    def decode(self, ids: Iterable[int]) -> str:
        """The text that some ids spell."""
        return self.tokenizer.decode([operator.index(i) for i in ids])

    def tokens(self, text: str) -> list[str]:
        """A readable name for each id of `encode(text)`. `-s` continues a word."""
        return self.tokenizer.names(self.encode(text))

    def _inputs(self, texts: object, what: str) -> list[list[int]]:
        """The ids as the network takes them."""
        if isinstance(texts, Iterable) and not isinstance(texts, str | bytes):
            places = {f"{what} {n}": text for n, text in enumerate(texts, 1)}
        else:
            places = {f"the {what}": texts}
        found = []
        for place, text in places.items():
            if not (ids := self.tokenizer.encode(text, place, self.network.config.positions)):
                raise InputError(f"{place} is empty")
            found.append([i + isinstance(self.network, T5) for i in ids])
        return found

    @overload
    def logits(self, text: str, target: str | None = None) -> Tensor: ...  # type: ignore[overload-overlap]

    @overload
    def logits(self, text: Sequence[str], target: Sequence[str] | None = None) -> list[Tensor]: ...

    @torch.no_grad()
    def logits(
        self, text: str | Sequence[str], target: str | Sequence[str] | None = None
    ) -> Tensor | list[Tensor]:
        """The scores of every token of the vocabulary, as (tokens, vocabulary), on the CPU.

        For GPT-2 and a Llama, row t scores what follows token t. For BERT, it scores what stands
        at t. For T5, it scores token t of `target`, given those before it.

        Args:
            text: A text, or a list of them. A list is run in padded batches, and gives a list.
            target: For T5, and only for it: what the decoder is to write, one for each text.
        """
        network, sources = self.network, self._inputs(text, "text")
        if isinstance(network, T5) == (target is None):
            raise InputError(
                "a T5 scores a target for its text: give both"
                if target is None
                else f"a {type(network).__name__} has one stack, so it takes no target"
            )
        targets = sources if target is None else self._inputs(target, "target")
        if len(targets) != len(sources):
            raise InputError(f"there are {len(sources):,} texts, but {len(targets):,} targets")
        read = Sentences.of([[BOS, *ids[:-1]] for ids in targets])

        def work(source: Tensor, rows: list[int]) -> list[Tensor]:
            if isinstance(network, T5):
                written = read.padded(torch.tensor(rows).numpy()).to(source.device)
                scores = network(source, written, fused)[..., 1:]
            else:
                scores = network(source, fused)
            cut = (one[: len(targets[row])] for one, row in zip(scores, rows, strict=True))
            return [one.to("cpu", copy=True) for one in cut]  # a view would keep the batch alive

        found = in_batches(work, sources, _BATCH_TOKENS, network.output.weight.device)
        return found[0] if isinstance(text, str) else found

    def generate(
        self,
        text: str,
        max_tokens: int = 50,
        *,
        temperature: float | None = None,
        top_p: float | None = None,
        seed: int | None = None,
    ) -> str:
        """What the model writes after `text`, or for T5 in answer to it. BERT cannot.

        It stops at the model's end token, or after `max_tokens`, less any unfinished character.
        When the context is full, it goes on from the latter half. An empty `text` starts a new
        document. The default is greedy decoding. The last three arguments are those of
        `Translator.translate`, but that a `seed` alone samples at a temperature of 1.
        """
        sampling: dict[str, Any] = {"temperature": temperature, "top_p": top_p, "seed": seed}
        check_text(text, "the text")
        return "".join(self.stream(text, max_tokens, **sampling))

    def chat(
        self,
        messages: Sequence[Mapping[str, str]],
        max_tokens: int = 256,
        *,
        temperature: float | None = None,
        top_p: float | None = None,
        seed: int | None = None,
    ) -> str:
        """The assistant's next turn. The other arguments are those of `generate`.

        Args:
            messages: The conversation, which ends with the user's turn. Each has a `"role"`
                (`"system"`, `"user"` or `"assistant"`) and a `"content"`. The model's own chat
                template lays them out.
        """
        sampling: dict[str, Any] = {"temperature": temperature, "top_p": top_p, "seed": seed}
        turns = checked_messages(messages, "the conversation", "user")
        return "".join(self.stream(turns, max_tokens, **sampling))

    def stream(
        self,
        prompt: str | Sequence[Mapping[str, str]],
        max_tokens: int = 50,
        *,
        temperature: float | None = None,
        top_p: float | None = None,
        seed: int | None = None,
    ) -> Iterator[str]:
        """What `generate` writes for a text, or `chat` for messages, piece by piece as it comes."""
        temperature = 1.0 if temperature is None and seed is not None else temperature
        decoding = decode_options(temperature=temperature, top_p=top_p, seed=seed)
        drawn = secrets.randbits(63) if decoding.seed is None else decoding.seed
        choose = sampler(decoding.temperature or 0.0, decoding.top_p, drawn)
        most = package_settings.checked("max_tokens", max_tokens, int)
        if isinstance(prompt, list | tuple):
            ids, ends = self.encode_chat(prompt), list(self.tokenizer.special)  # any ends a turn
        else:
            ids, ends = self.encode(cast(str, prompt)) or self.tokenizer.opening, []
        written = takewhile(lambda i: i not in ends, islice(self.coming(ids, choose), most))
        return self.tokenizer.pieces([] if isinstance(self.network, T5) else ids, written)

    def encode_chat(self, messages: Sequence[Mapping[str, str]]) -> list[int]:
        place = "the conversation"
        text = self.template.render(checked_messages(messages, place, "user"), place)
        return self.tokenizer.encode(text, place, self.network.config.positions, special=False)

    def coming(self, ids: list[int], choose: Choose) -> Iterator[int]:
        network = self.network
        if isinstance(network, Bert):
            raise InputError(
                "BERT writes no text. Put [MASK] in a text, and read its row of the logits"
            )
        if not ids:
            raise InputError("the text is empty")
        write: Any = _answer if isinstance(network, T5) else _without_end
        return takewhile(lambda i: i not in self.tokenizer.ends, write(network, ids, choose))


def _without_end(network: Any, ids: list[int], choose: Choose) -> Iterator[int]:
    context, ids = network.config.positions, list(ids)
    while True:
        if len(ids) >= context:
            ids = ids[-(context // 2) :]
        for token in continuation(network, tuple(ids), choose, fused):
            ids.append(token)
            yield token


@torch.inference_mode()
def _answer(network: T5, ids: list[int], choose: Choose) -> Iterator[int]:
    source = torch.tensor([ids], device=network.output.weight.device) + 1
    step, token = Stepper(network, source, fused), BOS
    for length in range(1, network.config.positions + 1):
        hidden = step(source.new_tensor([[token]]), source.new_ones(1, 1, length).bool())
        token = choose(network.logits(hidden)[0, 0, 1:]) + 1
        yield token - 1


def _untie(network: Network, state: dict[str, Tensor], prefix: str, metadata: object) -> None:
    """Give a tied table's second name a copy: safetensors refuses two names for one memory."""
    name = f"{prefix}output.weight"
    if sum(weight.data_ptr() == state[name].data_ptr() for weight in state.values()) > 1:
        state[name] = state[name].clone()


def load_pretrained(
    model: str | os.PathLike[str], *, device: str | torch.device = "auto"
) -> Pretrained:
    """Open a published GPT-2, BERT, T5 or Llama in the book's layers, in float32.

    It reads safetensors only, and runs none of the model's code.
    A setting that is not implemented is refused by name, and so is a model that is too large for
    the free memory, before its weights are fetched.

    Args:
        model: A name on the Hugging Face Hub, such as `"openai-community/gpt2"`, a language model's
            run, or a folder with `config.json`, `tokenizer.json` and safetensors weights.
        device: As in `Translator.load`.
    """
    chosen, source = resolve_device(device), Repository(model)
    settings = loading.read_config(source)
    network = loading.outline(settings, chosen)
    opened = Pretrained(network, source, settings)  # its tokenizer may fail, so before the weights
    loading.fill(network, settings, source)
    network.to(chosen).register_state_dict_post_hook(_untie)
    return opened
