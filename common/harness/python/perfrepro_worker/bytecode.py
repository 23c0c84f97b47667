"""Keeps compiled modules in perfrepro's cache wherever Python would not keep them itself.

Without bytecode, importing torch and transformers takes several times as long in every process.
Python keeps none in a read-only environment, or with PYTHONDONTWRITEBYTECODE.
"""

import contextlib
import hashlib
import importlib.machinery
import importlib.util
import os
import sys

DATE_OF_SOURCE = slice(8, 12)  # in the header of bytecode; see PEP 552


def keep_bytecode(folder: str) -> None:
    """Bytecode beside a source is still used, and nothing is written beside one any more."""
    loader = importlib.machinery.SourceFileLoader
    read, write = loader.get_data, loader.set_data

    def place_of(path: str) -> str:
        # Two container images can have a source of one path, size and date, but not of one ctime.
        changed = os.stat(importlib.util.source_from_cache(path)).st_ctime_ns
        key = hashlib.sha256(os.fsencode(f"{path} {changed}")).hexdigest()[:32]
        return os.path.join(folder, key + ".pyc")

    def get_data(self: importlib.machinery.SourceFileLoader, path: str) -> bytes:
        if not str(path).endswith(".pyc"):
            return read(self, path)
        # First, since a look into the cache for each module adds a tenth to the imports.
        with contextlib.suppress(OSError):
            beside = read(self, path)
            if beside[DATE_OF_SOURCE] == int(os.stat(self.path).st_mtime).to_bytes(8, "little")[:4]:
                return beside
        with contextlib.suppress(OSError, ValueError):
            return read(self, place_of(path))
        return read(self, path)

    def set_data(
        self: importlib.machinery.SourceFileLoader, path: str, data: bytes, **_: int
    ) -> None:
        with contextlib.suppress(OSError, ValueError):
            write(self, place_of(path), data)

    loader.get_data, loader.set_data = get_data, set_data  # type: ignore[method-assign,assignment]
    sys.dont_write_bytecode = False
