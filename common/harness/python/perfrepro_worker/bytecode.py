"""Keeps compiled modules in perfrepro's cache wherever Python would not keep them itself.

Without bytecode, importing torch and transformers takes several times as long in every process.
Python keeps none in a read-only environment, or with PYTHONDONTWRITEBYTECODE.
"""

import contextlib
import hashlib
import importlib.machinery
import os
import sys


def keep_bytecode(folder: str) -> None:
    """Bytecode beside a source is still used, and nothing is written beside one any more."""
    loader = importlib.machinery.SourceFileLoader
    read, write = loader.get_data, loader.set_data

    def place_of(path: str) -> str:
        return os.path.join(folder, hashlib.sha256(os.fsencode(path)).hexdigest()[:32] + ".pyc")

    # Python holds what it reads to the source's time and size, wherever the bytes came from.
    def get_data(self: importlib.machinery.SourceFileLoader, path: str) -> bytes:
        if str(path).endswith(".pyc"):
            with contextlib.suppress(OSError):
                return read(self, place_of(path))
        return read(self, path)

    def set_data(
        self: importlib.machinery.SourceFileLoader, path: str, data: bytes, **_: int
    ) -> None:
        write(self, place_of(path), data)

    loader.get_data, loader.set_data = get_data, set_data  # type: ignore[method-assign,assignment]
    sys.dont_write_bytecode = False
