"""The usual mistakes in the exercises of the chapters on speed and scale."""

MISTAKES = [
    ("mask_to_bias", "0.0, -1e30", "1.0, 0.0", "row 0 can still see position 1"),
    ("mask_to_bias", "torch.where(mask, 0.0, -1e30)", "~mask * -math.inf", "NaN"),
    ("my_dropout", ">=", "<", "75%"),
    ("my_dropout", " / (1 - p)", "", "not scaled up"),
    (
        "next_scale",
        "gradient.isfinite().all()",
        "not gradient.isnan().any()",
        "inf in the gradient",
    ),
    ("loss_gradient", "return ", "return -", "sign"),
    ("loss_gradient", "return ", "", "`return` missing"),
    ("exactly_orthogonal", "u @ v_transposed", "g / g.norm()", "each become 1"),
    ("two_way_kl", ".sum()", ".sum() / 2", "do not average"),
    ("update_loss", "total / sum(counts)", "sum(means) / len(means)", "too much say"),
    ("overall_gain", "1 / (", "(", "its inverse"),
]
