"""The usual mistakes in the exercises of the chapters on speed, scale and evidence."""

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
    ("training_hours", "6 *", "2 *", "backward pass is missing"),
    ("rms_backward", "(d_y - y * (d_y * y).mean(dim=-1, keepdim=True))", "d_y", "direct road"),
    ("product_seconds", "max(flops / peak,", "(flops / peak +", "not the sum"),
    ("throughput", "batch * cache", "cache", "cache of its own"),
    (
        "merge_parts",
        "shares[:, :1] * first + shares[:, 1:] * second",
        "(log_first.exp() * first + log_second.exp() * second)"
        " / (log_first.exp() + log_second.exp())",
        "not stable",
    ),
    ("gate_table", "-torch.inf", "0", "hide it with -∞"),
    ("next_rate", "best * 2", "None", "at an edge"),
    ("accepted", "return place", "pass", "should be 2"),
    ("quadratic_share", "2 * n * n", "n * n", "two products"),
    ("lie_apart", " or max(ours) < min(theirs)", "", "for the worse"),
    ("mean_ablate", "outputs[:, head].mean(dim=(0, 1))", "0", "not to its mean"),
    ("recovery", "(patched - corrupted)", "(clean - patched)", "still lost"),
]
