"""Ctrl-C that cannot get lost."""

import signal
import sys
import threading
from _thread import interrupt_main

_SECONDS_TO_REPEAT = 0.25


def insist_on_interrupts() -> None:
    """Compiled libraries discard some exceptions, so the interrupt is raised until the program unwinds."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return  # a background job is meant to ignore it
    pressed = False

    def interrupt(*_: object) -> None:
        nonlocal pressed
        is_repeat, pressed = pressed, True
        timer = threading.Timer(_SECONDS_TO_REPEAT, interrupt_main)
        timer.daemon = True
        timer.start()
        if not (is_repeat and sys.exception()):  # or it would cut short the removal of temporary files
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
