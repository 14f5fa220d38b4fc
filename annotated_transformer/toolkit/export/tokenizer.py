"""The vocabulary as a Hugging Face `tokenizer.json` that gives SentencePiece's ids."""

from typing import Any

from annotated_transformer.data.subwords import UNK, Subwords
from annotated_transformer.training.learning import EOS
from ..system.extras import require

_FIRST_LEARNT = 4 + 256  # after the special tokens and the bytes


def hugging_face_tokenizer(subwords: Subwords, extra: str) -> Any:
    tokenizers = require("tokenizers", extra, f"--to {extra}")
    pieces = subwords.pieces(range(len(subwords)))
    learnt = set(pieces[_FIRST_LEARNT:])
    # SentencePiece merges whichever neighbours give the earliest piece, by any split.
    merges = [
        (piece[:cut], piece[cut:])
        for piece in pieces[_FIRST_LEARNT:]
        for cut in range(1, len(piece))
        if piece[:cut] in learnt and piece[cut:] in learnt
    ]
    ids = {piece: i for i, piece in enumerate(pieces)}
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.BPE(ids, merges, unk_token=pieces[UNK], byte_fallback=True)
    )
    before, after = tokenizers.normalizers, tokenizers.decoders
    tokenizer.normalizer = before.Sequence(
        [before.Strip(), before.NFC(), before.Prepend("▁"), before.Replace(" ", "▁")]
    )
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        f"$A {pieces[EOS]}", special_tokens=[(pieces[EOS], EOS)]
    )
    tokenizer.decoder = after.Sequence(
        [after.Replace("▁", " "), after.ByteFallback(), after.Fuse(), after.Strip(" ", 1, 0)]
    )
    return tokenizer
