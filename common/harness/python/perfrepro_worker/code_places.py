"""Says whose a piece of code is, in words that are alike on every stack."""

import functools
import linecache
import os
import re
import sys
import zlib
from typing import Any, Dict, Tuple

STANDARD_LIBRARY = "python"
OWN_PACKAGE = "perfrepro"
OWN_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


@functools.lru_cache(maxsize=None)
def holds_distributions(folder: str) -> bool:
    return os.path.isdir(folder) and any(name.endswith(".dist-info") for name in os.listdir(folder))


def qualified_name(code: Any) -> str:
    """Before Python 3.11 the enclosing classes and functions are read from the source."""
    if hasattr(code, "co_qualname"):
        return str(code.co_qualname).replace("<locals>.", "")
    lines = linecache.getlines(code.co_filename)[: code.co_firstlineno]
    names = [code.co_name]
    depth = len(lines[-1]) - len(lines[-1].lstrip()) if lines else 0
    for line in reversed(lines):
        if depth == 0:
            break
        found = re.match(r"( *)(?:class|def|async def) +(\w+)", line)
        if found and len(found.group(1)) < depth:
            depth = len(found.group(1))
            names.insert(0, found.group(2))
    return ".".join(names)


def digest_of(code: Any) -> str:
    """It stays when comments, texts or lines change. Another Python has other bytecode."""

    def parts_of(one: Any) -> Any:
        numbers = [x for x in one.co_consts if isinstance(x, (int, float))]
        inner = [parts_of(x) for x in one.co_consts if isinstance(x, type(one))]
        return one.co_code, one.co_names, numbers, inner

    return f"{sys.implementation.cache_tag}:{zlib.crc32(repr(parts_of(code)).encode()):x}"


class Places:
    def __init__(self) -> None:
        self.modules: Dict[str, str] = {}
        for name, module in list(sys.modules.items()):
            own = getattr(module, "__dict__", {})
            if isinstance(own.get("__file__"), str):
                self.modules[os.path.abspath(own["__file__"])] = str(own.get("__name__", name))
        # Python takes `__file__` from a script that has ended.
        script = getattr(getattr(sys.modules.get("__main__"), "__loader__", None), "path", "")
        self.script = script and os.path.abspath(script)
        self.known: Dict[str, Tuple[str, str, str]] = {}

    def of_file(self, path: str) -> Tuple[str, str, str]:
        """Its package, which is empty for the user's code, its module, and its short path."""
        if path not in self.known:
            self.known[path] = self.look_up(path)
        return self.known[path]

    def look_up(self, path: str) -> Tuple[str, str, str]:
        if path.startswith("<frozen "):
            module = path[len("<frozen ") : -1]
            return STANDARD_LIBRARY, module, module.replace(".", "/") + ".py"
        if path.startswith("<"):
            return "", "", ""
        path = os.path.abspath(path)
        stem = os.path.splitext(os.path.basename(path))[0]
        module = self.modules.get(path, stem)
        if path.startswith(OWN_FOLDER + os.sep):
            return OWN_PACKAGE, module, ""
        if re.fullmatch("c[a-z2-7]{51}", stem):
            return "torch", "", ""  # Inductor names what it generates by a hash
        depth = module.count(".") + (2 if stem == "__init__" else 1)
        root = os.sep.join(path.split(os.sep)[:-depth])
        if root == os.path.dirname(os.path.abspath(os.__file__)):
            return STANDARD_LIBRARY, module, os.path.relpath(path, root)
        if "-packages" + os.sep in path:
            short = path.rsplit("-packages" + os.sep, 1)[1]
            return os.path.splitext(short.split(os.sep)[0])[0], module, short
        if holds_distributions(root):
            return module.split(".")[0], module, os.path.relpath(path, root)
        short = os.path.relpath(path)
        return "", stem, os.path.relpath(path, root) if short.startswith("..") else short

    def of_code(self, code: Any) -> Dict[str, Any]:
        package, module, file = self.of_file(code.co_filename)
        if code.co_name == "<module>":
            imported_as = self.modules.get(os.path.abspath(code.co_filename), module)
            module = module if imported_as == "__main__" else imported_as
        return {
            "name": qualified_name(code),
            "is_script": code.co_name == "<module>"
            and os.path.abspath(code.co_filename) == self.script,
            "package": package,
            "module": module,
            "file": file,
            "line": code.co_firstlineno,
            "digest": digest_of(code),
        }

    def of_module(self, name: str) -> Dict[str, Any]:
        """As the code at its top level is described. It may be built in, or have failed to load."""
        path = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
        package = self.of_file(path)[0] if isinstance(path, str) else STANDARD_LIBRARY
        return {"name": "<module>", "package": package, "module": name, "file": name}


def function_at(module: Any, name: str) -> Any:
    """The function under its decorators. Raises AttributeError if there is none."""
    found = functools.reduce(getattr, name.split("."), module)
    for _ in range(10):
        found = getattr(found, "__wrapped__", getattr(found, "__func__", found))
    found.__code__  # noqa: B018
    return found


def defaults_of(function: Any) -> Dict[str, Any]:
    code = function.__code__
    positional = zip(
        code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1]
    )
    return dict(positional, **(function.__kwdefaults__ or {}))


def literals_among(values: Dict[str, Any]) -> Dict[str, str]:
    """Those that can be written in a stack, as Python writes them."""
    plain = (bool, int, float, str, type(None))
    return {name: repr(value) for name, value in values.items() if type(value) in plain}
