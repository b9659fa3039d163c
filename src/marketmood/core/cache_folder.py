"""Where compiled code and parsed sources are kept. They are trusted, so no other user may change them."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path | None:
    """A private folder under NUMBA_CACHE_DIR or, failing that, under the user's cache folder."""
    user = os.geteuid() if os.name == "posix" else 0
    for root in filter(None, [os.environ.get("NUMBA_CACHE_DIR"), user_cache_path("marketmood")]):
        # With links resolved, the folders that are checked are the ones that are used.
        folder = Path(os.path.realpath(root), f"marketmood-kernels-{user}")
        with suppress(OSError):
            if _make_private(folder):
                return folder
    return None


def _make_private(folder: Path) -> bool:
    """Whether the folder, made if need be, is closed to others, and none of its parents lets them swap it."""
    if os.name != "posix":
        folder.mkdir(parents=True, exist_ok=True)
        return True
    owners = {os.geteuid(), 0, Path("/").stat().st_uid}
    for path in [*reversed(folder.parents), folder]:
        if not os.path.lexists(path):
            path.mkdir(0o700, exist_ok=True)
        found = path.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid not in owners:
            return False
        # In a sticky folder such as /tmp, others can add entries but cannot replace ours.
        if _others_can_write(found) and not found.st_mode & stat.S_ISVTX:
            return False
    return found.st_uid == os.geteuid() and not found.st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def _others_can_write(found: os.stat_result) -> bool:
    if found.st_mode & stat.S_IWOTH:
        return True
    if not found.st_mode & stat.S_IWGRP:
        return False
    import grp
    import pwd

    # Many systems give each user a group of one, and make new folders writable by it.
    try:
        group, name = grp.getgrgid(found.st_gid), pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return True
    return group.gr_name != name or not set(group.gr_mem) <= {name}
