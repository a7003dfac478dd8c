"""The system calls that a sandboxed program may make, compiled by libseccomp for this machine.

Any other fails with ENOSYS, as on an older kernel, so libraries fall back. Left out on purpose are the large,
rarely needed parts of the kernel (io_uring, bpf, ptrace, perf, keyrings, mounts, userfaultfd), and the ways
to hold memory that no process is charged for (memfd_create and System V IPC).
"""

import ctypes
import errno
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from arena.runtime.sandbox.bubblewrap import check_system, unavailable

_FILES = """
    access chdir chmod chown close close_range copy_file_range creat dup dup2 dup3 faccessat faccessat2
    fadvise64 fallocate fchdir fchmod fchmodat fchown fchownat fdatasync fgetxattr flistxattr flock
    fstat fstatfs fsync ftruncate getcwd getdents getdents64 getxattr ioctl lchown lgetxattr link linkat
    listxattr llistxattr lseek lstat mkdir mkdirat mknod mknodat newfstatat open openat pipe pipe2 pread64
    preadv preadv2 pwrite64 pwritev pwritev2 read readahead readlink readlinkat readv rename renameat
    renameat2 rmdir sendfile splice stat statfs statx symlink symlinkat truncate umask unlink unlinkat utime
    utimensat utimes write writev
"""
_MEMORY = """
    brk get_mempolicy madvise membarrier mincore mlock mmap mprotect mremap msync munlock munmap
"""
_PROCESSES = """
    arch_prctl capget clone execve execveat exit exit_group fork futex get_robust_list getcpu getegid
    geteuid getgid getgroups getpgid getpgrp getpid getppid getpriority getrandom getresgid getresuid
    getrlimit getrusage getsid gettid getuid prctl prlimit64 rseq sched_get_priority_max
    sched_get_priority_min sched_getaffinity sched_getparam sched_getscheduler
    sched_yield set_robust_list set_tid_address setgid setregid
    setresgid setresuid setreuid setrlimit setuid sysinfo uname vfork wait4 waitid
"""
_SIGNALS_AND_TIME = """
    alarm clock_getres clock_gettime clock_nanosleep getitimer gettimeofday nanosleep pause
    restart_syscall rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend
    rt_sigtimedwait setitimer sigaltstack signalfd signalfd4 time timerfd_create
    timerfd_gettime timerfd_settime times
"""
_WAITING_AND_SOCKETS = """
    accept accept4 bind connect epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_wait eventfd eventfd2
    getpeername getsockname getsockopt listen poll ppoll pselect6 recvfrom recvmmsg recvmsg select sendmmsg
    sendmsg sendto setsockopt shutdown
"""
ALLOWED = (_FILES + _MEMORY + _PROCESSES + _SIGNALS_AND_TIME + _WAITING_AND_SOCKETS).split()
"""The names of x86-64 and arm64. libseccomp skips those that this machine lacks."""

_IGNORED = ("sched_setaffinity", "sched_setscheduler", "setpgid", "setpriority", "setsid")
"""These succeed and do nothing, so that a bot keeps its core, its priority and its process group."""
_SIGCONT, _F_SETSIG = 18, 10
_ALLOWED_EXCEPT = {
    **dict.fromkeys(("kill", "tkill", "rt_sigqueueinfo"), (1, _SIGCONT)),
    "tgkill": (2, _SIGCONT),
    "fcntl": (1, _F_SETSIG),
}
"""An argument's place and its one refused value. With these, or `timer_create`, a bot could undo its stop."""

# From seccomp.h.
_ALLOW, _ERRNO, _EQUAL, _MASKED_EQUAL = 0x7FFF0000, 0x00050000, 4, 7


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("value", ctypes.c_uint64),
        ("second_value", ctypes.c_uint64),
    )


@contextmanager
def filter_descriptor() -> Iterator[int]:
    """A descriptor for bubblewrap's `--seccomp` to read, once. Raises ArenaError."""
    check_system()
    program = _compiled()
    reading, writing = os.pipe()
    try:
        os.write(writing, program)
        os.close(writing)
        yield reading
    finally:
        os.close(reading)


@cache
def _compiled() -> bytes:
    """It is shorter than the least that a pipe holds."""
    if sys.platform != "linux":
        raise NotImplementedError
    try:
        library = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise unavailable("install libseccomp") from None
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(_ERRNO | errno.ENOSYS))

    def check(result: int, what: str) -> None:
        if result < 0:
            raise unavailable(f"libseccomp refuses {what}: {os.strerror(-result)}")

    def add(action: int, name: str, *conditions: _Comparison) -> None:
        number = library.seccomp_syscall_resolve_name(name.encode())
        array = (_Comparison * len(conditions))(*conditions)
        check(library.seccomp_rule_add_array(rules, action, number, len(conditions), array), name)

    for name in ALLOWED:
        add(_ALLOW, name)
    for family in (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6):
        add(_ALLOW, "socket", _Comparison(0, _EQUAL, family))
    add(_ALLOW, "socketpair", _Comparison(0, _EQUAL, socket.AF_UNIX))
    for name in _IGNORED:
        add(_ERRNO | 0, name)
    for name, (place, refused) in _ALLOWED_EXCEPT.items():
        for bit in (
            1 << shift for shift in range(7)
        ):  # A test for inequality would count the unused high bits.
            add(_ALLOW, name, _Comparison(place, _MASKED_EQUAL, bit, ~refused & bit))
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as program:
        result = library.seccomp_export_bpf(rules, writing)
        os.close(writing)
        library.seccomp_release(rules)
        check(result, "the filter")
        return program.read()
