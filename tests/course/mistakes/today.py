"""The usual mistakes in the exercises of the chapters on GPT-2, BERT, T5 and Llama."""

MISTAKES = [
    ("my_gelu", "x * (1", "(1", "multiply it by x"),
    ("my_gelu", " / math.sqrt(2)", "", "erf takes"),
    ("masked_word_loss", "each[hidden]", "each", "only the hidden"),
    ("masked_word_loss", "each[hidden]", "each[~hidden]", "not hidden"),
    ("masked_word_loss", ".mean()", ".sum()", "not the sum"),
    ("my_rms_norm", "gamma * ", "", "γ is not applied"),
    ("my_rms_norm", ".mean(", ".sum(", "not their sum"),
    ("my_rms_norm", ".sqrt()", "", "root of the mean square"),
    ("my_gated", "gate * (", "gate + (", "not added"),
    ("my_gated", "z * z.sigmoid()", "z.sigmoid()", "not sigmoid(z) alone"),
]
