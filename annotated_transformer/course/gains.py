"""One training step at the size of the preset `quick`, with any of its speed-ups switched on."""

from collections.abc import Callable, Collection

import torch

from annotated_transformer.model.dropout import use_thrifty_dropout
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.kernels import products
from annotated_transformer.model.masks import literal
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.chunked_loss import chunked_loss, smoothed_criterion
from annotated_transformer.training.learning import make_batch, paper_adam, smoothed_loss
from annotated_transformer.training.precision import use_narrow_stream


def training_step(changes: Collection[str]) -> Callable[[], None]:
    """A call that trains on 2,040 random target tokens."""
    model = Transformer(ModelConfig(4000, 4, 2, d_model=128, d_ff=256, heads=4))
    batch = make_batch(*torch.randint(4, 4000, (2, 136, 15)))
    optimiser = paper_adam(model.parameters(), fused="fused Adam" in changes)
    kernel = products if "products kernel" in changes else literal
    if "cheaper dropout" in changes:
        use_thrifty_dropout(model)
    if "narrow stream" in changes:
        use_narrow_stream(model)

    def step() -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled="mixed precision" in changes):
            hidden = model.decode(batch.target, model.encode(batch.source, kernel), kernel)
            hidden, table = hidden.flatten(0, 1)[batch.places], model.embedding.weight
            if "chunked loss" in changes:
                loss = chunked_loss(hidden, table, batch.labels, smoothed_criterion(0.1))
            else:
                loss = smoothed_loss(model.logits(hidden), batch.labels, 0.1)
        optimiser.zero_grad()
        (loss / len(batch.labels)).backward()
        optimiser.step()

    return step
