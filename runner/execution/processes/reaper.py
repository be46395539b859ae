"""A small process that cleans up after the run, even after `kill -9`.

A busy worker cannot be left to notice that its parent is gone: native code may hold its lock on
the interpreter for hours. The reaper waits for its input to close, which happens however the
parent ends.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil


class Reaper:
    def __init__(self, scratch: Path) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", __file__, scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,  # out of the reach of Ctrl-C
        )

    def watch(self, pid: int) -> None:
        assert self.process.stdin is not None
        with suppress(OSError, ValueError):  # the run can do without a reaper that was killed
            self.process.stdin.write(f"{pid}\n".encode())

    def dismiss(self) -> None:
        self.process.kill()
        self.process.communicate()


def kill_tree(process: psutil.Process, *, spare_root: bool = False) -> None:
    """Kill a process and all its descendants."""
    victims = [] if spare_root else [process]
    with suppress(psutil.Error):
        victims += process.children(recursive=True)
    for victim in victims:
        with suppress(psutil.Error):
            victim.kill()


def may_have_children() -> bool:
    """Ask the kernel, where it can tell. psutil would read the state of every process there is."""
    with suppress(ChildProcessError):
        if hasattr(os, "waitid"):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return True
    return False


def _reap(scratch: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # SLURM sends it to every process of a job
    workers = []
    for line in sys.stdin:
        with suppress(psutil.Error):
            workers.append(psutil.Process(int(line)))  # safe against reuse of the pid
    for worker in workers:
        kill_tree(worker)
    shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    _reap(sys.argv[1])
