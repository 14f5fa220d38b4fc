"""The usual mistakes in the exercises of the appendix on PyTorch."""

MISTAKES = [
    ("centre_rows", ", keepdim=True", "", "taken from column i"),
    ("centre_rows", "dim=-1", "dim=0", "centres the columns"),
    ("descend", "optimiser.zero_grad()", "pass", "first one's gradient"),
    ("descend", "loss.backward()", "pass", "has not moved"),
]
