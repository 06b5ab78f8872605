"""Takes conversations from muster, and serves each on a thread of its own."""

from __future__ import annotations

import atexit
import faulthandler
import importlib
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from typing import Any

from .codec import Extension, Reader
from .failure import describe, running_plugins
from .link import Link, Refusal
from .loading import follow_search
from .runtime import is_prepared, warn

# Ansible gives each plugin a process. Here one loses its turn only when it waits for something, so
# that code which seeds `random` and then draws from it is not disturbed.
SWITCH_SECONDS = 1

_busy: set[Link] = set()


def find_function(name: str) -> Any:
    module, function = name.split(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), function)


def open_session(link: Link) -> Extension:
    if not is_prepared():
        follow_search(link)
    from .session import Session

    link.extension = Session(link)
    return link.extension


def serve_call(link: Link) -> None:
    name = link.read()
    arguments = link.receive()
    _busy.add(link)
    try:
        session = open_session(link)
        link.send("result", find_function(name)(session, **Reader(arguments, session).read()))
    except BaseException as error:
        link.extension = Extension()
        link.send("error", *describe(error))
    finally:
        link.extension = Extension()
        _busy.discard(link)


def converse(descriptor: int) -> None:
    with socket.socket(fileno=descriptor) as connection, suppress(Refusal, OSError):
        link = Link(connection)
        while True:
            serve_call(link)


def take_control_socket() -> socket.socket:
    """It comes as standard output. What a plugin prints goes to standard error instead."""
    control = socket.socket(fileno=os.dup(1))
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return control


def serve() -> None:
    control = take_control_socket()
    faulthandler.enable(control, all_threads=False)
    # Ctrl-C is for muster, which then ends this process.
    signal.signal(signal.SIGINT, lambda number, frame: None)
    sys.setswitchinterval(SWITCH_SECONDS)
    with suppress(OSError):
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            os.set_inheritable(descriptors[0], False)
            threading.Thread(target=converse, args=descriptors, daemon=True).start()
    if _busy:
        for file, line in running_plugins():
            warn(f"A Python plugin was stopped while it was still running at {file}:{line}")
    atexit._run_exitfuncs()
    os._exit(0)
