"""A CUDA device that is really the CPU, but keeps CUDA's rules about where a tensor may be used.

A tensor is "on the GPU" if its storage bears a mark, which its views then share. Whatever is
computed from such a tensor is marked too.
"""

from contextlib import ExitStack, contextmanager
from unittest import mock

import torch
import torch._dynamo  # the optimisers import it, and it must see the real machine
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils import _device

CUDA, CPU = torch.device("cuda", 0), torch.device("cpu")
_MAY_MIX = {"copy_", "new_tensor", "view_as", "expand_as", "reshape_as", "is_same_size"}
_MAY_MIX |= {"_has_compatible_shallow_copy_type", "__set__", "backward", "grad"}


def _tensors(value):
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _tensors(part)


def _on_gpu(tensor):
    return hasattr(tensor.untyped_storage(), "on_gpu")


def _marked(result):
    for tensor in _tensors(result):
        tensor.untyped_storage().on_gpu = True
    return result


def _is_cuda(device):
    return isinstance(device, int) or torch.device(device).type == "cuda"


def _moved(tensor, name, arguments, options):
    """`to`, `cuda`, `cpu` and `type_as`."""
    device = {"cuda": CUDA, "cpu": CPU}.get(name, options.pop("device", None))
    dtype, copy = options.pop("dtype", None), options.pop("copy", False)
    for given in arguments:
        if isinstance(given, Tensor):
            device, dtype = CUDA if _on_gpu(given) else given.device, given.dtype
        elif isinstance(given, torch.dtype):
            dtype = given
        elif given is not None and not isinstance(given, bool):
            device = given
    to_gpu = _on_gpu(tensor) if device is None else _is_cuda(device)
    moved = tensor.to(CPU if to_gpu else device, dtype, copy=copy or to_gpu != _on_gpu(tensor))
    return _marked(moved) if to_gpu else moved


class _PlacementRules(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = func.__name__, dict(kwargs or {})
        if name in ("to", "cuda", "cpu", "type_as"):
            return _moved(args[0], name, args[1:], kwargs)
        if func in _device._device_constructors() and _device.CURRENT_DEVICE is not None:
            kwargs.setdefault("device", _device.CURRENT_DEVICE)  # inside `with torch.device(...)`
        given = list(_tensors([args, list(kwargs.values())]))
        here = [tensor for tensor in given if not _on_gpu(tensor)]
        to_gpu = len(here) < len(given)
        if (
            name == "__get__"
            and to_gpu
            and func.__self__.__name__ in ("device", "is_cuda", "is_cpu")
        ):
            return {"device": CUDA, "is_cuda": True, "is_cpu": False}[func.__self__.__name__]
        if name in ("numpy", "__array__") and to_gpu and not kwargs.get("force"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if name == "_parse_to":  # how `Module.to` reads its arguments
            found = func(*args, **kwargs)
            return (CUDA, *found[1:]) if to_gpu else found
        if kwargs.get("device") is not None:
            to_gpu, here = _is_cuda(kwargs["device"]), []
            kwargs["device"] = CPU if to_gpu else kwargs["device"]
            if name in ("as_tensor", "asarray") and given:
                args = (args[0].clone(), *args[1:])
        elif name == "tensor" and not isinstance(args[0], Tensor):
            to_gpu = False  # from a list of numbers, wherever those are
        elif name in _MAY_MIX:
            to_gpu, here = _on_gpu(given[0]), []
        elif name in ("__getitem__", "__setitem__") and _on_gpu(args[0]):
            here = list(_tensors(args[2:])) if any(True for _ in _tensors(args[1])) else []
            here = [tensor for tensor in here if not _on_gpu(tensor)]  # an index may be anywhere
        if to_gpu and (kwargs.get("generator") or any(tensor.dim() for tensor in here)):
            raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
        result = func(*args, **kwargs)
        return _marked(result) if to_gpu else result


def _as_cpu(function):
    """For autocast, which would find no CUDA tensors to convert."""

    def call(*args, **kwargs):
        return function(*("cpu" if isinstance(a, str) else a for a in args), **kwargs)

    return call


@contextmanager
def simulated_gpu():
    answers = {"is_available": True, "device_count": 1, "current_device": 0}
    answers |= {"get_device_name": "Simulated GPU", "get_device_capability": (8, 0)}
    answers |= {"mem_get_info": (2**34, 2**34), "is_current_stream_capturing": False}
    answers |= dict.fromkeys(["set_device", "empty_cache", "get_rng_state", "set_rng_state"])
    changes = [(torch.cuda, name, lambda *_, it=it, **__: it) for name, it in answers.items()]
    changes += [
        (torch.cuda, "manual_seed", torch.default_generator.manual_seed),
        (Tensor, "pin_memory", lambda tensor: tensor),
        (torch.autocast, "__init__", _as_cpu(torch.autocast.__init__)),
        (torch, "is_autocast_enabled", _as_cpu(torch.is_autocast_enabled)),
        (torch, "get_autocast_dtype", _as_cpu(torch.get_autocast_dtype)),
    ]
    with ExitStack() as stack:
        for owner, name, value in changes:
            stack.enter_context(mock.patch.object(owner, name, value))
        stack.enter_context(_PlacementRules())
        yield
