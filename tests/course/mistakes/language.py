"""The usual mistakes in the exercises of the chapters on language models."""

MISTAKES = [
    ("bigram_table", "torch.ones", "torch.zeros", "start each count at 1"),
    ("bigram_table", "counts[a, b]", "counts[b, a]", "the earlier token"),
    ("bigram_table", "dim=1", "dim=0", "not each column"),
    ("clip_gradients", "min(1, limit / norm)", "limit / norm", "left alone"),
    ("extrapolate", "** -alpha", "** alpha", "wrong sign"),
    ("lora_layer", "x @ W + ", "", "the adapter alone"),
    ("reward_loss", "chosen - rejected", "rejected - chosen", "higher reward"),
    ("reward_loss", ".mean()", ".sum()", "not the sum"),
    ("reward_loss", "F.logsigmoid", "torch.sigmoid", "take the logarithm"),
]
