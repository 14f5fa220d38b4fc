import torch

from annotated_transformer.course.operators import kept_megabytes, peak_megabytes


def test_the_peak_counts_what_is_alive_at_once_and_not_views_or_inputs():
    x = torch.ones(250_000)  # one megabyte
    assert peak_megabytes(lambda: x.view(500, 500).add_(1)) == 0
    assert peak_megabytes(lambda: x + 1 + 1 + 1 + 1) == 2
    assert peak_megabytes(lambda: [x + 1, x + 2, x + 3]) == 3


def test_what_is_kept_leaves_out_the_weights():
    layer, x = torch.nn.Linear(500, 1000), torch.ones(500, 500, requires_grad=True)
    assert kept_megabytes(layer, lambda: layer(x).relu()) == 1 + 2
