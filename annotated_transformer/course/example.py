"""The running example: a Transformer small enough to work by hand, and one sentence pair.

Its weights were chosen, not trained. The embeddings and the encoder's attention were written to
be easy to read. The rest came from a search among -1, 0 and 1 for weights that give the right
translation, with the first head of cross-attention on the word that is being translated. Biases
are 0, and the positional encoding is rounded to whole numbers.
"""

import torch
from torch import Tensor, nn

from annotated_transformer.model.embeddings import sinusoids
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.transformer import Transformer

WORDS = ["PAD", "BOS", "EOS", "the", "dog", "sleeps", "der", "Hund", "schläft"]
SOURCE = ["the", "dog", "sleeps"]
TARGET = ["BOS", "der", "Hund", "schläft"]  # what the decoder reads
COLUMNS = ["article", "noun", "verb", "German"]  # what the embeddings' columns were meant to say
CONFIG = ModelConfig(len(WORDS), 1, 1, d_model=4, d_ff=6, heads=2, dropout=0.0)

# Row by row, for `x @ W`. The signs stand for 1 and -1, and a dot for 0.
_EMBEDDINGS = ".... -... ...- +... .+.. ..+. +..+ .+.+ ..++"
_MATRICES = {
    "encoder.layers.0.self_attention.w_q": "+..+ .++. +... --.-",
    "encoder.layers.0.self_attention.w_k": "..+. +... .+.+ ..-.",
    "encoder.layers.0.self_attention.w_v": "+.+. .+.. -+.+ ....",
    "encoder.layers.0.self_attention.w_o": "+... .+.. +..- ..+.",
    "encoder.layers.0.feed_forward.w_1": ".+.-.. ...+.+ ++-.+- -.....",
    "encoder.layers.0.feed_forward.w_2": "-.-+ --+- .+.. ...+ ..+. -.-.",
    "decoder.layers.0.self_attention.w_q": "-... .+.+ ..+. +...",
    "decoder.layers.0.self_attention.w_k": "-+.. ..-. +... .-.+",
    "decoder.layers.0.self_attention.w_v": "+-+- .-.. ...+ +...",
    "decoder.layers.0.self_attention.w_o": ".+.. --+. +-.. +..-",
    "decoder.layers.0.cross_attention.w_q": ".+.- +.+- .-.+ .-.-",
    "decoder.layers.0.cross_attention.w_k": "+-.. +.+. --.- .+..",
    "decoder.layers.0.cross_attention.w_v": "+.+. +.+- .-.+ ...+",
    "decoder.layers.0.cross_attention.w_o": "-..+ ..-. +... -+..",
    "decoder.layers.0.feed_forward.w_1": ".+.... ..-... ...-.. --..--",
    "decoder.layers.0.feed_forward.w_2": "...- .+.+ .+.. -.-+ .-.. ..+.",
}


def _matrix(signs: str) -> Tensor:
    return torch.tensor([["-.+".index(sign) - 1.0 for sign in row] for row in signs.split()])


def ids(sentence: str) -> Tensor:
    """A batch of one sentence, (1, length)."""
    return torch.tensor([[WORDS.index(word) for word in sentence.split()]])


def words(ids: Tensor | list[int]) -> list[str]:
    return [WORDS[i] for i in torch.as_tensor(ids).flatten().tolist()]


def model() -> Transformer:
    """It translates *the dog sleeps* as *der Hund schläft*, and has been taught nothing else."""
    with torch.random.fork_rng(devices=[]):
        chosen = Transformer(CONFIG)
    chosen.embedding.weight = nn.Parameter(_matrix(_EMBEDDINGS))
    chosen.embedding.positions.get_buffer("table").round_()
    for name, signs in _MATRICES.items():
        chosen.get_parameter(f"{name}.weight").data = _matrix(signs).T.contiguous()
    return chosen.eval()


E = _matrix(_EMBEDDINGS)
X = 2 * E[ids("the dog sleeps")[0]] + sinusoids(3, 4).round()
# The first head of the encoder's self-attention.
W_Q, W_K, W_V = (_matrix(_MATRICES[f"encoder.layers.0.self_attention.w_{n}"])[:, :2] for n in "qkv")
Q, K, V = X @ W_Q, X @ W_K, X @ W_V
