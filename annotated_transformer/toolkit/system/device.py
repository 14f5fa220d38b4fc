"""Choosing a device and a precision from what the user asked for, and preparing the CPU."""

import ctypes
import os
import platform

import torch

from annotated_transformer.errors import InputError
from annotated_transformer.training.precision import choose_precision

PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def resolve_device(name: str | torch.device | None) -> torch.device:
    """`auto` is CUDA, else Apple's MPS, else the CPU. Under torchrun each process has its GPU."""
    if name is None or name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        device = torch.device("meta")
    if device.type not in ("cpu", "cuda", "mps"):
        raise InputError(f"--device is auto, cpu, cuda, cuda:N or mps, not {name!r}")
    if device.type == "mps" and not torch.mps.is_available():
        raise InputError("--device mps: PyTorch finds no Apple GPU here")
    if device.type == "cuda":
        index = int(os.environ.get("LOCAL_RANK", 0)) if device.index is None else device.index
        if index >= torch.cuda.device_count():
            raise InputError(
                f"--device cuda:{index}: PyTorch finds {torch.cuda.device_count()} CUDA GPUs here"
            )
        return torch.device("cuda", index)
    return device


def resolve_precision(name: str, device: torch.device) -> torch.dtype:
    if name == "auto":
        return choose_precision(device)
    if name not in PRECISIONS:
        raise InputError(f"precision is auto, {', '.join(PRECISIONS)}, not {name!r}")
    if device.type == "mps" and name != "float32":
        raise InputError(f"precision {name}: on Apple's MPS only float32 is supported")
    return PRECISIONS[name]


def describe(device: torch.device, dtype: torch.dtype) -> str:
    """Describe a device and a precision, as in `cpu (2 threads), bfloat16`."""
    threads = torch.get_num_threads()
    detail = (
        torch.cuda.get_device_name(device)
        if device.type == "cuda"
        else f"{threads} thread{'s' * (threads > 1)}"
    )
    scaling = " with loss scaling" if dtype == torch.float16 else ""
    return f"{device} ({detail}), {str(dtype).removeprefix('torch.')}{scaling}"


def is_out_of_memory(error: BaseException) -> bool:
    words = ("out of memory", "can't allocate memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        w in str(error) for w in words
    )


def tune_cpu() -> None:
    """Enlarge oneDNN's cache of kernels, and make glibc keep freed memory."""
    # oneDNN compiles a kernel for each shape, and keeps 1,024: batches bring more than that.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "8192")
    # glibc hands large blocks back to the system, which must then fault their pages in again.
    if platform.libc_ver()[0] == "glibc":
        m_trim_threshold, m_mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(m_mmap_threshold, 32 << 20)
        mallopt(m_trim_threshold, 1 << 30)
