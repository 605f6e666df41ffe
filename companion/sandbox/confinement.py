"""Shut the calling process in for good, with Landlock and seccomp. It needs no root.

Landlock decides which files it may open. Seccomp allows only the system calls that
computing needs, so it cannot connect, start a process, signal another, change a file's
permissions or undo any of this.
"""

import ctypes
import errno
import os
import site
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from companion.sandbox.limits import HEADROOM, MB, Limits

PACKAGE = Path(__file__).resolve().parent.parent
SCRATCH = ".scratch"  # in the working folder: its home, and its temporary files

SYSTEM = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts /usr/share/zoneinfo
    /etc/ld.so.cache /etc/localtime /dev/urandom /dev/zero
    /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu
"""

CALLS = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2
    readlink readlinkat getdents64 getcwd chdir fchdir umask flock fsync fdatasync
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate
    brk munmap mremap mprotect msync mincore membarrier get_mempolicy
    futex set_robust_list rseq set_tid_address sched_yield sched_getaffinity getcpu
    sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack
    restart_syscall pause alarm setitimer getitimer nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit sysinfo uname
    getpid gettid getppid getuid geteuid getgid getegid getgroups getrandom
    pipe pipe2 eventfd2 poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait
    epoll_pwait sendto recvfrom getsockname getpeername shutdown exit exit_group
"""


def python_command(module: str, call: str) -> list[str]:
    """Runs a function of this very copy of the package in a new Python."""
    root = str(PACKAGE.parent)
    code = f"import sys; {root!r} in sys.path or sys.path.insert(0, {root!r})\n"
    return [sys.executable, "-Pc", f"{code}import {module} as module; module.{call}"]


def libraries() -> list[Path]:
    """Where Python, its libraries and this package are."""
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), str(PACKAGE)]
    folders += [path for path in sys.path if path.endswith("-packages")]  # layered ones
    folders += [f"{sys.prefix}/lib", f"{sys.base_prefix}/lib"]
    folders += [f"{sys.base_prefix}/DLLs"]  # on Windows, the compiled standard library
    folders += [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [Path(folder).resolve() for folder in folders]


@cache
def _readable() -> list[Path]:
    return libraries() + [Path(path).resolve() for path in SYSTEM.split()]


def is_readable(path: Path | str) -> bool:
    """Whether confined code can read this file or folder."""
    return any(map(Path(path).resolve().is_relative_to, _readable()))


@cache
def cannot_confine() -> str | None:
    """Why this machine cannot confine a process, or None if it can. It is tried."""
    if sys.platform != "linux":
        return "Confinement needs Linux, and this is another system."
    command = python_command(__name__, "_try()")
    trial = subprocess.run(command, capture_output=True, text=True)
    if trial.returncode == 0:
        return None
    cause = (trial.stderr.strip().splitlines() or ["The trial crashed."])[-1]
    return (
        "Confinement needs Landlock (Linux 5.13 or later, with it turned on) and "
        f"libseccomp, and they do not work here. {cause}"
    )


def _try() -> None:
    confine(Path(os.devnull), Limits())
    try:
        os.close(os.open("/", os.O_RDONLY))
    except PermissionError:
        return
    sys.exit("Landlock let a forbidden folder be opened.")


def die_with_parent(parent: int) -> None:
    """Have the kernel kill this process when its parent ends."""
    set_parent_death_signal, kill = 1, 9
    if ctypes.CDLL(None).prctl(set_parent_death_signal, kill) or os.getppid() != parent:
        os._exit(1)


def confine(folder: Path, limits: Limits, linked: Sequence[Path] = ()) -> None:
    """From now on write only in `folder`, and read only there and in libraries.

    `linked` are files that it may read through links in `folder`. So that no link can
    be replaced, it may then remove or rename files only within `SCRATCH`.
    """
    if psutil.Process().num_threads() > 1:
        raise RuntimeError("Another thread is running, and it would not be confined.")
    calls = _allowed_calls()  # first, since finding libseccomp needs the file system
    _restrict_resources(limits)
    _restrict_files(folder, linked)
    calls.load()
    for path in linked:  # on a bind mount Landlock may refuse what it has allowed
        os.close(os.open(path, os.O_RDONLY))


def _restrict_resources(limits: Limits) -> None:
    """Backstops, beyond the limits at which the meter stops a step."""
    import resource

    # Libraries and threads reserve far more addresses than they ever use.
    reserved = psutil.Process().memory_info().vms + (4096 + 16 * limits.threads) * MB
    for kind, value in [
        (resource.RLIMIT_AS, reserved + HEADROOM * limits.memory),
        (resource.RLIMIT_CPU, 2 * limits.notebook_seconds + 1),
        (resource.RLIMIT_FSIZE, HEADROOM * limits.disk),
        (resource.RLIMIT_NOFILE, 256),
        (resource.RLIMIT_CORE, 0),
    ]:
        if (ceiling := resource.getrlimit(kind)[1]) != resource.RLIM_INFINITY:
            value = min(value, ceiling)
        resource.setrlimit(kind, (int(value), int(value)))


def _restrict_files(folder: Path, linked: Sequence[Path]) -> None:
    from landlock import FSAccess, Ruleset

    ctypes.set_errno(0)  # the library takes any earlier error for its own
    rules = Ruleset()
    read = FSAccess.READ_FILE | FSAccess.READ_DIR
    remove = FSAccess.REMOVE_FILE | FSAccess.REMOVE_DIR
    for paths, access in [
        ([*_readable(), Path("/proc/self"), *linked], read),
        ([folder], FSAccess.all() & ~remove if linked else FSAccess.all()),
        ([folder / SCRATCH, Path(os.devnull)], FSAccess.all()),
    ]:
        for path in filter(os.path.exists, paths):
            on_it = access if path.is_dir() else access & FSAccess.all_file()
            rules.allow(path, rules=on_it)
    rules.apply()


def _allowed_calls() -> Any:
    import fcntl
    import mmap
    import socket
    import termios

    import pyseccomp as seccomp

    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, position: int, *values: int, mask: int = 2**64 - 1) -> None:
        for value in values:
            condition = seccomp.Arg(position, seccomp.MASKED_EQ, mask, value)
            calls.add_rule(seccomp.ALLOW, name, condition)

    for name in CALLS.split():
        calls.add_rule(seccomp.ALLOW, name)
    # Threads, but no processes. Without clone3, whose flags are out of seccomp's
    # sight, the C library falls back on clone.
    allow("clone", 0, os.CLONE_THREAD, mask=os.CLONE_THREAD)
    calls.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    # Before Linux 6.2, Landlock lets a file that is opened for reading be emptied.
    for name, flags in [("open", 1), ("openat", 2)]:
        allow(name, flags, 0, mask=os.O_TRUNC)
        allow(name, flags, os.O_WRONLY, os.O_RDWR, mask=os.O_ACCMODE)
    # A shared mapping could fill a deleted file, out of the meter's sight.
    allow("mmap", 3, mmap.MAP_PRIVATE, mask=0xF)
    allow("kill", 0, os.getpid())
    allow("tgkill", 0, os.getpid())
    allow("socketpair", 1, socket.SOCK_STREAM, mask=0xF)  # for asyncio
    allow("fcntl", 1, *range(fcntl.F_SETLKW + 1), fcntl.F_DUPFD_CLOEXEC)  # no F_SETOWN
    allow(
        "ioctl", 1, termios.TCGETS, termios.FIONBIO, termios.FIOCLEX, termios.FIONREAD
    )
    allow("madvise", 2, *range(mmap.MADV_DODUMP + 1))
    allow("prctl", 0, 15, 16)  # a thread's name
    allow("prlimit64", 2, 0)  # to read a limit, not to set one
    return calls
