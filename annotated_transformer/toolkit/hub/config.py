"""Reading a `config.json`, so that each setting is used, is known not to matter, or is refused."""

import json
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from torch import Tensor
from torch.nn import functional as F

from annotated_transformer.errors import InputError

_MOST_LAYERS = 1000
_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": F.gelu,
    "gelu_new": partial(F.gelu, approximate="tanh"),
    "gelu_pytorch_tanh": partial(F.gelu, approximate="tanh"),
    "relu": F.relu,
    "silu": F.silu,
    "swish": F.silu,
}
# None of these changes a logit. They record where a file came from, or steer training, another
# head, or the defaults of another library's search.
_INERT = """
    _name_or_path _num_labels _attn_implementation_autoset architectures transformers_version
    transformers.js_config torch_dtype dtype model_type use_cache output_past output_attentions
    output_hidden_states output_scores return_dict return_dict_in_generate torchscript use_bfloat16
    tf_legacy_loss chunk_size_feed_forward tokenizer_class finetuning_task problem_type id2label
    label2id num_labels task_specific_params prefix initializer_range initializer_factor
    gradient_checkpointing classifier_dropout bos_token_id pad_token_id sep_token_id eos_token_id
    max_length min_length do_sample early_stopping num_beams num_beam_groups diversity_penalty
    temperature top_k top_p typical_p repetition_penalty length_penalty no_repeat_ngram_size
    encoder_no_repeat_ngram_size bad_words_ids num_return_sequences forced_bos_token_id
    forced_eos_token_id remove_invalid_values exponential_decay_length_penalty suppress_tokens
    begin_suppress_tokens decoder_start_token_id
"""
_OFF = ("add_cross_attention", "is_decoder", "is_encoder_decoder", "tie_encoder_decoder")


class HubConfig:
    def __init__(self, values: Mapping[str, Any], place: str) -> None:
        self.values, self.place = values, place
        self._seen = set(_INERT.split())

    def refuse(self, key: str, wanted: str) -> InputError:
        found = json.dumps(self.values.get(key), ensure_ascii=False)
        return InputError(f"{self.place} has {key:.60} = {found:.80}, which is {wanted}")

    def get(self, key: str, default: Any) -> Any:
        self._seen.add(key)
        return default if self.values.get(key) is None else self.values[key]

    def ignore(self, keys: str) -> None:
        self._seen.update(keys.split())

    def size(self, key: str, default: int, most: int = 10**7) -> int:
        value = self.get(key, default)
        if type(value) is not int or not 0 < value <= most:
            raise self.refuse(key, f"not a whole number from 1 to {most:,}")
        return value

    def layers(self, key: str, default: int) -> int:
        return self.size(key, default, _MOST_LAYERS)

    def divisor(self, key: str, default: int, of: int) -> int:
        if of % (value := self.size(key, default)):
            raise self.refuse(key, f"no divisor of {of}")
        return value

    def number(self, key: str, default: float) -> float:
        value = self.get(key, default)
        if type(value) not in (int, float) or not 0 < value < math.inf:
            raise self.refuse(key, "not a number above 0")
        return float(value)

    def one_of(self, key: str, *implemented: Any) -> Any:
        """The first is the default."""
        value = self.get(key, implemented[0])
        if value not in implemented:
            raise self.refuse(
                key, f"not implemented: only {', '.join(map(json.dumps, implemented))}"
            )
        return value

    def activation(self, key: str, default: str) -> Callable[[Tensor], Tensor]:
        return _ACTIVATIONS[self.one_of(key, *dict.fromkeys([default, *_ACTIVATIONS]))]

    def finish(self) -> None:
        """Refuse what nobody has asked for."""
        for key in set(_OFF) - self._seen:
            self.one_of(key, False)
        self.one_of("pruned_heads", {})
        for key, value in self.values.items():
            if key not in self._seen and value is not None:
                raise self.refuse(
                    key,
                    "not implemented. If you know that it changes no logit, take it out of a copy",
                )
