"""Closes paths inside a writable folder, which Landlock cannot do, with mounts of this process's own."""

import ctypes
import os

NEW_MOUNTS, NEW_USERS = 0x20000, 0x10000000  # CLONE_NEWNS, CLONE_NEWUSER
READ_ONLY, REMOUNT, BIND, RECURSIVE, SLAVE = 0x1, 0x20, 0x1000, 0x4000, 0x80000
KEPT_FLAGS = 0xE  # nosuid, nodev and noexec: a user's remount may not drop them
LIBC = ctypes.CDLL(None)


def close(hidden: list[str], read_only: list[str]) -> None:
    """Make the hidden paths look empty, and the others read-only, unless mounts are forbidden."""
    # Ubuntu lets a process into a user namespace and then denies it everything, so a child tries first.
    child = os.fork()
    if not child:
        os._exit(0 if _enter_namespace() else 1)
    if os.waitpid(child, 0)[1] or not _enter_namespace():
        return
    for path in read_only:
        _mount(path, path, BIND | RECURSIVE)
        _mount(path, path, REMOUNT | BIND | READ_ONLY | os.statvfs(path).f_flag & KEPT_FLAGS)
    for path in hidden:
        if os.path.isdir(path):
            _mount("tmpfs", path, READ_ONLY)
        else:
            _mount(os.devnull, path, BIND)


def _enter_namespace() -> bool:
    """Give this process mounts of its own. Any user but root needs a user namespace for that."""
    user, group = os.getuid(), os.getgid()
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    if LIBC.unshare(NEW_MOUNTS):
        if LIBC.unshare(NEW_MOUNTS | NEW_USERS):
            return False
        try:
            for name, text in maps.items():
                with open(f"/proc/self/{name}", "w") as file:
                    file.write(text)
        except OSError:
            return False
    return _mount("none", "/", SLAVE | RECURSIVE)  # or the system would see the new mounts too


def _mount(source: str, target: str, flags: int) -> bool:
    return not LIBC.mount(os.fsencode(source), os.fsencode(target), b"tmpfs", ctypes.c_ulong(flags), None)
