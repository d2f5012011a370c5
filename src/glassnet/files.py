"""Write a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from glassnet.errors import InputError

FilePath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: FilePath) -> Iterator[IO[bytes]]:
    """Yield a temporary file that replaces `path` once it is complete and on the disk."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device can't be replaced
        with open(path, "wb") as stream:
            yield stream
        return
    final_path = Path(os.path.realpath(path))
    temporary_path = final_path.with_name(f".{final_path.name[:40]}.{os.urandom(4).hex()}.partial")
    try:
        with open(temporary_path, "xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(final_path, temporary_path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary_path, final_path)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            temporary_path.unlink()
