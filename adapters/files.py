"""Opening users' files, plain or gzipped, within a size limit."""

import gzip
import io
import zlib
from pathlib import Path

from quarterball.errors import InputError

MAX_FILE_BYTES = 128 * 2**20
READ_ERRORS = (OSError, EOFError, zlib.error)


def open_binary(path: Path) -> io.BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def read_bytes(path: Path) -> bytes:
    try:
        with open_binary(path) as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except READ_ERRORS as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return content
