"""Starting the program as a process of its own, with settings that a library must leave alone."""

import _thread
import atexit
import gc
import os
import signal
import sys
import time
from contextlib import suppress
from types import FrameType

from reportgen.exceptions import INTERRUPTED

_RETRY_SECONDS = 0.02


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Ctrl-C waits for an import to end. Inside one it would become another error, or be lost."""
    while frame is not None:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            _thread.start_new_thread(_interrupt_soon, ())
            return
        frame = frame.f_back
    # A second one would cut short the removal of temporary files.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def _interrupt_soon() -> None:
    time.sleep(_RETRY_SECONDS)
    _thread.interrupt_main()


def _leave(statuses: list[int]) -> None:
    """The last exit handler. Taking the loaded libraries apart would cost a small audit 5% of its time."""
    with suppress(OSError, ValueError):
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        for status in statuses:
            os._exit(status)


def start() -> None:
    statuses: list[int] = []
    atexit.register(_leave, statuses)
    try:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt)
        # Imports make many objects and no garbage, and nothing here gains from BLAS threads that spin.
        gc.set_threshold(200_000)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # The reader must get its turn quickly while another thread imports.
        sys.setswitchinterval(0.0005)
        from reportgen.cli.main import main

        main(prog_name="reportgen")
    except SystemExit as ending:
        statuses += [ending.code] if isinstance(ending.code, int) else []
        raise
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
