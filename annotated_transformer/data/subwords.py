import io
from collections.abc import Sequence

import sentencepiece
import torch

from annotated_transformer.model.masks import PAD
from annotated_transformer.training.learning import BOS, EOS

UNK = 3


class Subwords:
    """One vocabulary for both languages: text to ids and back."""

    def __init__(self, serialised: bytes) -> None:
        self.serialised = serialised
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=serialised)

    def __len__(self) -> int:
        return len(self._processor)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of each text, with EOS at the end."""
        threads = min(torch.get_num_threads(), 1 + len(texts) // 256)
        return list(self._processor.encode(list(texts), add_eos=True, num_threads=threads))

    def decode(self, ids: Sequence[int]) -> str:
        """The text of one sentence. PAD, BOS and EOS leave no trace."""
        return str(self._processor.decode(list(ids)))

    def pieces(self, ids: Sequence[int]) -> list[str]:
        """The name of each id, with ▁ for a space."""
        return [self._processor.id_to_piece(i) for i in ids]


def learn_subwords(texts: Sequence[str], size: int) -> Subwords:
    """Learn about `size` BPE pieces: fewer if the text is short, more if its alphabet is large."""
    alphabet = len(set().union(*texts))
    size = max(size, 4 + 256 + alphabet + 1 + size * 3 // 4)  # specials, bytes, letters, ▁, merges
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(text[:1000] for text in texts),  # it would skip very long ones
        model_writer=written,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        byte_fallback=True,  # an unseen character is spelt in bytes
        normalization_rule_name="identity",  # full-width punctuation stays as it is
        remove_extra_whitespaces=False,
        pad_id=PAD,
        bos_id=BOS,
        eos_id=EOS,
        unk_id=UNK,
        num_threads=1,
        minloglevel=2,
    )
    return Subwords(written.getvalue())
