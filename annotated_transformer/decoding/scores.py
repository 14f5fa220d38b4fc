from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics import BLEU, CHRF

from annotated_transformer.errors import InputError


@dataclass(frozen=True)
class Scores:
    """Two corpus-level scores from 0 to 100, each with the signature that says how it was made."""

    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str
    sentences: int

    def __str__(self) -> str:
        return (
            f"BLEU {self.bleu:.2f}  {self.bleu_signature}\n"
            f"chrF {self.chrf:.2f}  {self.chrf_signature}"
        )


def bleu_metric(references: Sequence[str], lang: str | None = None) -> BLEU:
    """sacreBLEU, with a tokenizer that suits the language, or the script if none is named."""
    text = "".join(references[:1000])
    lang = (lang or "").lower().replace("_", "-").split("-")[0]

    def written_in(first: str, last: str) -> bool:
        return sum(first <= character <= last for character in text) > 0.2 * len(text)

    # Japanese kana, Thai and Lao, Burmese, Khmer: no spaces between words, so count characters.
    unspaced = [
        ("\u3040", "\u30ff"),
        ("\u0e00", "\u0eff"),
        ("\u1000", "\u109f"),
        ("\u1780", "\u17ff"),
    ]
    if lang in ("ja", "jpn") or any(written_in(*block) for block in unspaced):
        return BLEU(tokenize="char")
    if lang in ("zh", "zho", "cmn", "yue") or written_in("\u4e00", "\u9fff"):
        return BLEU(tokenize="zh")
    return BLEU(tokenize="13a", force=True)


def score(
    translations: Sequence[str], references: Sequence[str], lang: str | None = None
) -> Scores:
    """Score plain, untokenised translations against one reference each."""
    if len(translations) != len(references) or not references:
        raise InputError(
            f"cannot score {len(translations)} translations against {len(references)} references"
        )
    bleu, chrf = bleu_metric(references, lang), CHRF()
    return Scores(
        bleu=bleu.corpus_score(translations, [references]).score,
        chrf=chrf.corpus_score(translations, [references]).score,
        bleu_signature=str(bleu.get_signature()),
        chrf_signature=str(chrf.get_signature()),
        sentences=len(references),
    )
