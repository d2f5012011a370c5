"""Starting a process so that it and all of its descendants can be killed."""

import ctypes
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from subprocess import PIPE, Popen

import psutil

if sys.platform == "win32":
    from ctypes import wintypes

    CREATE_SUSPENDED = 0x4
    PROCESS_TERMINATE_AND_SET_QUOTA = 0x101

    @contextmanager
    def start_process_tree(command: Sequence[str]) -> Iterator[Popen[bytes]]:
        """Start `command` in a job object, which its descendants inherit."""
        kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel32.CreateJobObjectW.restype = kernel32.OpenProcess.restype = wintypes.HANDLE
        # Suspended, the process cannot start a child before it is in the job.
        process = Popen(
            command, stdin=PIPE, stdout=PIPE, stderr=PIPE, creationflags=CREATE_SUSPENDED
        )
        job = wintypes.HANDLE(kernel32.CreateJobObjectW(None, None))
        handle = wintypes.HANDLE(
            kernel32.OpenProcess(PROCESS_TERMINATE_AND_SET_QUOTA, False, process.pid)
        )
        try:
            if not kernel32.AssignProcessToJobObject(job, handle):
                raise ctypes.WinError(ctypes.get_last_error())
            psutil.Process(process.pid).resume()
            yield process
        finally:
            kernel32.TerminateJobObject(job, 1)
            process.kill()
            process.wait()
            kernel32.CloseHandle(handle)
            kernel32.CloseHandle(job)

else:
    PR_SET_CHILD_SUBREAPER = 36

    @contextmanager
    def start_process_tree(command: Sequence[str]) -> Iterator[Popen[bytes]]:
        """Start `command` in a process group of its own."""
        with reap_orphans():
            process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True)
            try:
                yield process
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    @contextmanager
    def reap_orphans() -> Iterator[None]:
        """On Linux, adopt and kill the descendants that left the process group."""
        if sys.platform != "linux":
            yield
            return
        prctl = ctypes.CDLL(None).prctl
        existing_children = list_child_pids()
        prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        try:
            yield
        finally:
            while orphans := list_child_pids() - existing_children:
                for pid in orphans:
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)
            prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)

    def list_child_pids() -> set[int]:
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return set()  # the usual case, known without reading the process table
        return {child.pid for child in psutil.Process().children()}
