"""Forks a worker each time that the perfrepro command asks for one.

A request is an empty line on standard input, which is a socket, with the four descriptors that
the worker is to take. The answer is the worker's process id, as a line on descriptor 3.
"""

import array
import contextlib
import os
import select
import socket
import sys
from typing import List

from .preloading import Preloader

STREAMS = 4
ANSWERS = 3


def fork_view() -> None:
    """What this process writes from now on is its own; see kForkViewPath in view/protocol.hpp."""
    with contextlib.suppress(NotADirectoryError):  # with --keep-writes there is no view
        os.stat("/dev/null/perfrepro-fork-view")


def fork_worker(requests: socket.socket) -> bool:
    """Returns True in the worker."""
    streams = array.array("i")
    _, controls, _, _ = requests.recvmsg(1, socket.CMSG_SPACE(STREAMS * streams.itemsize))
    if not controls:
        os._exit(0)
    streams.frombytes(controls[0][2])
    reader, writer = os.pipe()
    middle = os.fork()
    if middle == 0:
        # Once this one has ended, the worker is the command's own child.
        pid = os.fork()
        if pid != 0:
            os.setpgid(pid, pid)
            os.write(writer, b"%d\n" % pid)
            os._exit(0)
        fork_view()
        requests.detach()
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
    else:
        os.waitpid(middle, 0)
        os.set_blocking(reader, False)  # if the second fork failed, this raises and says so
        os.write(ANSWERS, os.read(reader, 32))
    for descriptor in (reader, writer, *streams):
        os.close(descriptor)
    return middle == 0


def wait_to_be_a_worker(preloader: Preloader, preloads: bool, own_command: List[str]) -> None:
    """Returns only in a worker."""
    # What is imported must neither read requests nor write answers.
    requests = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, os.dup(0))
    while True:
        select.select([requests], [], [])
        if preloads and not preload_quietly(preloader):
            os.dup2(requests.fileno(), 0)
            os.chdir(preloader.first_folder)
            os.execve(sys.executable, own_command, preloader.first_variables)
        descriptor = requests.fileno()
        if fork_worker(requests):
            os.close(descriptor)
            return


def preload_quietly(preloader: Preloader) -> bool:
    answers = os.dup(ANSWERS)
    with open(os.devnull, "r+") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), ANSWERS)
    can_fork = preloader.preload()
    os.dup2(answers, ANSWERS)
    os.close(answers)
    return can_fork
