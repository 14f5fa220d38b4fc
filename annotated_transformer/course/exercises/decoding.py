"""The exercises of the chapters on what the decoder writes."""

import torch

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same, shaped
from annotated_transformer.course.i18n import tr
from annotated_transformer.decoding.beam import search_all
from annotated_transformer.decoding.scores import score
from annotated_transformer.toolkit.translator import Translator

# Sources, with references that are right but not what a model is likely to write.
_PAIRS = {
    "I have no time today.": "Heute habe ich keine Zeit.",
    "We are going to the sea tomorrow.": "Morgen fahren wir ans Meer.",
    "My brother bought a new car yesterday.": "Gestern hat mein Bruder ein neues Auto gekauft.",
    "The dog is sleeping in the garden.": "Der Hund schläft im Garten.",
}


def check_tempered(answer: Answer) -> None:
    logits = torch.randn(2, 5)
    for t in (0.5, 3.0):
        mistakes = {
            "divide by the temperature, do not multiply": (logits * t).softmax(-1),
            "divide before the softmax; these do not sum to 1": logits.softmax(-1) / t,
            "softmax runs over the last axis, the vocabulary": (logits / t).softmax(0),
        }
        same(answer(logits, t), (logits / t).softmax(-1), tr("temperature {t}", t=t), mistakes)


def check_cache_bytes(answer: Answer) -> None:
    for layers, d_model, tokens in [(6, 512, 30), (2, 8, 5)]:
        right = 2 * 4 * layers * d_model * tokens
        mistakes = {
            "the cache holds both keys and values": right // 2,
            "that counts numbers; each takes 4 bytes": right // 4,
            "queries are used once and never stored": right * 3 // 2,
        }
        same(
            answer(layers, d_model, tokens),
            right,
            tr("{layers} layers", layers=layers),
            mistakes,
        )


def check_penalised(answer: Answer) -> None:
    for log_p, length, alpha in [(-6.0, 13, 0.6), (-2.0, 7, 1.0)]:
        penalty = ((5 + length) / 6) ** alpha
        mistakes = {
            "multiplying punishes long translations more; divide": log_p * penalty,
            "the penalty is built on (5 + length) / 6, not on the length alone": log_p
            / length**alpha,
            "the power applies to the 6 as well": log_p / ((5 + length) ** alpha / 6),
        }
        same(
            answer(log_p, length, alpha),
            log_p / penalty,
            tr("length {length}", length=length),
            mistakes,
        )


def check_word_precision(answer: Answer) -> None:
    mistakes = {
        "a word counts only as often as the reference has it": 1.0,
        "divide by the length of the translation, not of the reference": 2 / 5,
        "the reference has this word twice, so it may count twice": 1 / 4,
    }
    same(
        answer("die die die die", "die Katze sieht die Maus"), 2 / 4, "'die die die die'", mistakes
    )
    same(answer("ein Hund bellt", "der Hund bellt laut"), 2 / 3, "'ein Hund bellt'")


def check_model_bleu(answer: Answer) -> None:
    translator = Translator.load("tatoeba-en-de", device="cpu")
    model, subwords = translator.model, translator.subwords
    english, german = list(_PAIRS), list(_PAIRS.values())
    found = float(shaped(answer(model, subwords, english, german), 0.0, "four sentences"))
    written = search_all(model, subwords.encode(english), beam_size=1)
    wanted = score([subwords.decode(ids) for ids in written], german).bleu
    if abs(found - wanted) > 0.01:
        raise WrongAnswerError(
            tr(
                "it reports {found}, but what a user would get from this model, with greedy "
                "decoding, scores {wanted}",
                found=f"{found:.1f}",
                wanted=f"{wanted:.1f}",
            )
        )


def check_bleu_of_batches(answer: Answer) -> None:
    references = list(_PAIRS.values())
    translations = ["Ich habe heute keine Zeit.", "Wir fahren morgen ans Meer.", *references[2:]]
    wanted = score(translations, references).bleu
    for size in (4, 3, 1):
        batches = [
            (translations[i : i + size], references[i : i + size]) for i in range(0, 4, size)
        ]
        found = float(shaped(answer(batches), wanted, tr("batches of {size}", size=size)))
        if abs(found - wanted) > 0.01:
            raise WrongAnswerError(
                tr(
                    "four sentences whose BLEU is {wanted} get {found} in batches of {size}",
                    wanted=f"{wanted:.1f}",
                    found=f"{found:.1f}",
                    size=size,
                )
            )


def check_nucleus_size(answer: Answer) -> None:
    p = [0.02, 0.03, 0.05, 0.5, 0.25, 0.15]
    mistakes = {
        "the token that takes the sum past top_p belongs to the nucleus too": 2,
        "go from the likeliest token down: sort first": 5,
    }
    same(answer(p, 0.8), 3, "top_p 0.8", mistakes)
    same(answer(p, 0.1), 1, "top_p 0.1")


def check_bracket_f1(answer: Answer) -> None:
    true = {("S", 0, 5), ("NP", 0, 2), ("VP", 2, 5), ("NP", 3, 5)}
    found = {("S", 0, 5), ("NP", 0, 2), ("VP", 2, 3)}
    mistakes = {
        "that is the precision alone": 2 / 3,
        "that is the recall alone": 1 / 2,
        "that is the plain mean of precision and recall; F1 is 2PR / (P + R)": 7 / 12,
    }
    same(answer(found, true), 4 / 7, "2 right of 3 found, with 4 to find", mistakes)
    same(answer({("NP", 0, 1)}, true), 0, "no phrase right")
