"""The command line. What the commands do is imported only when needed, and PyTorch with it."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import psutil

from annotated_transformer.cli.arguments import make_parser
from annotated_transformer.errors import InputError, TrainingError, printable

__all__ = ["main"]


def _fail(error: object, status: int) -> int:
    print("annotated-transformer: error:", *printable(str(error)).splitlines(), file=sys.stderr)
    return status


def _spin_briefly_if_busy() -> None:
    """Stop PyTorch's waiting threads from holding a core that their own partner needs.

    An idle machine is faster with the long spin, and OpenMP reads this once, as PyTorch loads.
    """
    if "torch" in sys.modules or os.environ.keys() & {"OMP_WAIT_POLICY", "GOMP_SPINCOUNT"}:
        return
    if sum(psutil.cpu_percent(0.1, percpu=True)) > 50:  # half a core
        os.environ["GOMP_SPINCOUNT"] = "500"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. The status is 0, 2 for bad input, 1 for a failed run, 130 after Ctrl-C."""
    try:
        options = make_parser().parse_args(arguments)
        _spin_briefly_if_busy()
        from annotated_transformer.cli.commands import run

        run(options)
    except InputError as error:
        return _fail(error, 2)
    except BrokenPipeError:  # as in `... | head`. Python would complain again as it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (TrainingError, OSError) as error:
        return _fail(error, 1)
    except KeyboardInterrupt:
        if arguments is None:  # Python would wait for any batch that CTranslate2 is working on
            with suppress(OSError):
                sys.stdout.flush()
            os._exit(130)
        return 130
    return 0
