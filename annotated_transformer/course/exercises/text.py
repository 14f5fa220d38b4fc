"""The exercises of the chapter on real text."""

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError
from annotated_transformer.course.i18n import tr
from annotated_transformer.data.spans import Span, splice


def _compare(text: str, found: object, right: object, mistakes: dict[str, object]) -> None:
    if found == right:
        return
    for message, value in mistakes.items():
        if found == value:
            raise WrongAnswerError(message)
    values = {"case": repr(text), "found": f"{found!r:.100}", "right": repr(right)}
    raise WrongAnswerError(tr("for {case}, the result is {found} and should be {right}", **values))


def check_find_numbers(answer: Answer) -> None:
    def check(text: str, right: list[str], mistakes: dict[str, object]) -> None:
        _compare(text, answer(text), right, mistakes)

    check("3 dogs and 12 cats", ["3", "12"], {})
    check("It weighs 2.5 kilos", ["2.5"], {"a decimal point belongs to its number": ["2", "5"]})
    check("It was 1987.", ["1987"], {"a sentence's full stop is no part of a number": ["1987."]})
    check("1,250,000.5 or 7, then", ["1,250,000.5", "7"], {})
    check("It is -5 outside", ["-5"], {"the sign belongs to its number": ["5"]})
    check("pages 3-5", ["3", "5"], {"a hyphen between two numbers is no sign": ["3", "-5"]})
    check("none", [], {})


def check_replace_spans(answer: Answer) -> None:
    text = "Nakamura met Olga in Reykjavik."
    spans = [Span(0, 8, "name", "A"), Span(13, 17, "name", "B"), Span(21, 30, "name", "C")]
    shifted = text
    for span in spans:
        shifted = splice(shifted, [span])
    mistakes: dict[str, object] = {
        "a replacement of another length moves all the text after it": shifted
    }
    _compare(text, answer(text, spans[:1]), "A met Olga in Reykjavik.", {})
    _compare(text, answer(text, spans), "A met B in C.", mistakes)
