from hypothesis import given, settings
from hypothesis import strategies as st

from annotated_transformer.data.spans import Span, protect, restore, splice


@settings(derandomize=True, database=None)
@given(st.lists(st.tuples(st.sampled_from(["name", "number", "date"]), st.text()), max_size=12))
def test_restore_undoes_protect_for_any_number_of_spans(wanted):
    text = "ab " * len(wanted)
    spans = [Span(3 * i, 3 * i + 2, *span) for i, span in enumerate(wanted)]
    assert restore(*protect(text, spans)) == (splice(text, spans), [])
    assert splice(text, spans) == "".join(f"{written} " for _, written in wanted)
