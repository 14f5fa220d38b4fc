"""Searching with CTranslate2 in int8, from a copy of the model that is converted once."""

import hashlib
import inspect
import json
import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

import filelock
import torch

from annotated_transformer.decoding.beam import Hypothesis, in_batches, length_penalty
from annotated_transformer.decoding.greedy import until_end
from annotated_transformer.errors import InputError
from .. import model_folder
from ..export.ctranslate2 import write_ctranslate2
from ..families import family_of
from ..model_folder import StoredModel
from ..system.console import note
from ..system.extras import require
from ..system.files import cache_folder, new_folder, writing_to

_CPU = torch.device("cpu")
# Source tokens, times the beam. On a CPU, small batches keep every core busy to the end.
_BATCH_TOKENS = {"cpu": 1024, "cuda": 4096}


def _converted(stored: StoredModel, version: str) -> Path:
    """Convert the model into the cache, under a hash of it, unless it is there already."""
    digest = hashlib.sha256(model_folder.serialised(stored.model))
    digest.update(stored.subwords.serialised)
    digest.update(json.dumps([asdict(stored.model.config), version]).encode())
    digest.update(Path(inspect.getfile(write_ctranslate2)).read_bytes())
    folder = cache_folder() / "ctranslate2" / digest.hexdigest()[:32]
    if not folder.is_dir():
        with writing_to(
            folder.parent, advice=". Set ANNOTATED_TRANSFORMER_CACHE to another folder"
        ):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(folder.with_suffix(".lock")):
                if not folder.is_dir():
                    with new_folder(folder) as draft:
                        write_ctranslate2(stored, draft, int8=True)
    return folder


def _on_gpu(library: Any, folder: Path, device: torch.device) -> Any:
    """Open it on the GPU, or return None. A trial shows whether CUDA's libraries load."""
    try:
        translator = library.Translator(str(folder), "cuda", device_index=device.index or 0)
        translator.translate_batch([["<0x41>"]], beam_size=2, max_decoding_length=2)
    except (RuntimeError, ValueError, MemoryError) as error:
        note(f"CTranslate2 cannot use the GPU ({error}), so it translates on the CPU")
        return None
    return translator


def _on_cpu(library: Any, folder: Path) -> Any:
    try:  # a batch for each core
        return library.Translator(
            str(folder), "cpu", inter_threads=torch.get_num_threads(), intra_threads=1
        )
    except (RuntimeError, ValueError, MemoryError) as error:
        raise InputError(
            f"CTranslate2 cannot open {folder}: {error}. If that folder is damaged, delete it, "
            "and it will be made again"
        ) from error


class Engine:
    def __init__(self, stored: StoredModel, device: torch.device) -> None:
        if not (family := family_of(stored.model)).exportable:
            raise InputError(f"{family.name} cannot use the ctranslate2 engine")
        library = require("ctranslate2", "ctranslate2", "the ctranslate2 engine")
        folder = _converted(stored, library.__version__)
        self.pieces = stored.subwords.pieces(range(len(stored.subwords)))
        self.ids = {piece: i for i, piece in enumerate(self.pieces)}
        on_gpu = _on_gpu(library, folder, device) if device.type == "cuda" else None
        self.translator = on_gpu or _on_cpu(library, folder)

    def _ranked(self, result: Any, limit: int, alpha: float) -> list[Hypothesis]:
        """Rank its finished hypotheses again, since its length penalty is not ours."""
        scored = (
            (mean * len(pieces) / length_penalty(float(len(pieces)), alpha), pieces)
            for mean, pieces in zip(result.scores, result.hypotheses, strict=True)
            if math.isfinite(mean)
        )
        return [
            Hypothesis(until_end([self.ids[piece] for piece in pieces[:limit]]), score)
            for score, pieces in sorted(scored, reverse=True)
        ]

    def n_best(
        self,
        sources: list[list[int]],
        n: int,
        beam_size: int,
        alpha: float,
        limits_of: Callable[[torch.Tensor], torch.Tensor],
    ) -> list[list[Hypothesis]]:
        # Ctrl-C can neither end a wait in the library's own queue, nor take batches out of it.
        queue = ThreadPoolExecutor(self.translator.num_translators + 1)

        def start(source: torch.Tensor, rows: list[int]) -> list[tuple[Future[Any], int, int]]:
            limits = limits_of(source).tolist()
            batch = queue.submit(
                self.translator.translate_batch,
                [[self.pieces[i] for i in sources[row][:-1]] for row in rows],  # it adds EOS
                beam_size=beam_size,
                num_hypotheses=beam_size,
                length_penalty=1,
                max_input_length=0,
                min_decoding_length=0,
                max_decoding_length=max(limits),
                return_scores=True,
                return_end_token=True,
            )
            return [(batch, row, limit) for row, limit in enumerate(limits)]

        try:
            tokens = _BATCH_TOKENS[self.translator.device] // beam_size
            started = in_batches(start, sources, tokens, _CPU)
            return [self._ranked(b.result()[row], limit, alpha)[:n] for b, row, limit in started]
        finally:
            queue.shutdown(wait=False, cancel_futures=True)
