"""A model whose arithmetic is the reader's: letting search run it, and saving it."""

import copy
import os
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from annotated_transformer.course.i18n import tr
from annotated_transformer.course.own import file
from annotated_transformer.course.own.parts import Parts
from annotated_transformer.course.own.sources import definitions
from annotated_transformer.data.subwords import Subwords
from annotated_transformer.errors import InputError
from annotated_transformer.model.masks import PAD, Kernel, literal, padding_mask
from annotated_transformer.model.transformer import Memory, Transformer
from annotated_transformer.toolkit.architecture import building
from annotated_transformer.toolkit.architecture.check import check_outputs
from annotated_transformer.toolkit.model_folder import CODE
from annotated_transformer.toolkit.system.files import new_folder, write_bytes
from annotated_transformer.toolkit.translator import Translator


class OwnTransformer(Transformer):
    """The weights of the book's model, for a subclass whose `forward` runs the reader's `parts`.

    None of the book's layers runs. The reader's code may mix positions in any way, so search does
    without the cache: `decode` runs the whole of `forward`, and already gives the logits.
    """

    use_cache = False
    parts: Parts

    def encode(self, source: Tensor, kernel: Kernel = literal) -> Memory:
        return Memory(source, padding_mask(source))

    def decode(self, target: Tensor, memory: Memory, kernel: Kernel = literal) -> Tensor:
        logits: Tensor = self(memory.encoded, target)
        return logits

    def logits(self, hidden: Tensor) -> Tensor:
        return hidden

    def attention_maps(self, source: Tensor, target: Tensor) -> list[Tensor]:
        """Each attention's weights, which are its output when its values are the identity."""
        seen, watched = [], copy.copy(self)

        def twice(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Any:
            identity = torch.eye(k.size(-2)).to(v).expand(*k.shape[:-1], -1)
            seen.append(self.parts.my_masked_attention(q, k, identity, mask))
            return self.parts.my_masked_attention(q, k, v, mask)

        watched.parts = self.parts.replace(my_masked_attention=twice)
        watched(source, target)
        if len(seen) != self.config.encoder_layers + 2 * self.config.decoder_layers:
            raise InputError(
                tr("to show its weights, `my_multi_head` must call `my_masked_attention` just once")
            )
        return seen

    def check(self) -> None:
        """Refuse a model that sees the future, or that padding or another sentence changes."""
        with building.seeded(0), building.wrap_errors(type(self).__name__, "reading a batch"):
            check_outputs(copy.deepcopy(self).cpu(), 8)

    def save(self, folder: str | os.PathLike[str], subwords: Subwords, **langs: str) -> list[str]:
        """Write a model folder, and return the flags with which a command opens it.

        If the logits are the paper's model's, it is an ordinary folder. Otherwise the reader's
        code goes with it, as it was trained, so that later edits leave this model as it is.
        """
        flags, code = ["--model", str(folder)], ""
        trained, model = copy.deepcopy(self).cpu().eval(), self._as(Transformer)
        if not _same_logits(trained, model):
            code, name = self._code(), type(self).__name__
            model = self._as(file.run(code, CODE)[name])
            if not _same_logits(trained, model):
                raise InputError(
                    tr(
                        "this model runs code that is neither in your file of answers nor in its "
                        "class, so it could not be opened again; move that code there"
                    )
                )
            flags += ["--architecture", f"{Path(folder, CODE)}:{name}"]
        with new_folder(folder) as draft:
            Translator.from_model(model, subwords, **langs).save(draft)
            if code:
                write_bytes(draft / CODE, code.encode())
        print(
            tr("Its logits differ from the paper's model's, so your code is saved with it.")
            if code
            else tr("Its logits are the paper's model's, so this is an ordinary model folder.")
        )
        return flags

    def _as(self, kind: type[Transformer]) -> Transformer:
        model = building.build(self.config, kind=kind)
        model.load_state_dict(self.state_dict())
        return model.eval()

    def _code(self) -> str:
        """The reader's file as it was loaded, and then this class."""
        needed = definitions(type(self), {id(self.parts): "Parts(globals())"}).values()
        blocks = ["from annotated_transformer.course import Parts", *(code for code, _ in needed)]
        return (
            f"{self.parts.source.rstrip()}\n\n\n" + "\n".join(blocks[:-1]) + f"\n\n\n{blocks[-1]}\n"
        )


@torch.no_grad()
def _same_logits(first: Transformer, second: Transformer) -> bool:
    with building.seeded(0):
        for length in (7, 256):
            source, target = building.random_ids(first.config, 2, length)
            source[1, length // 2 :] = PAD
            if not first(source, target).allclose(second(source, target), 0, 2e-3):
                return False
    return True
