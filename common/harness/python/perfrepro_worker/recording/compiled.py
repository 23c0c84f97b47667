"""Has compiled code run eagerly, so that its calls can be recorded, and tells which those are."""

import functools
import importlib
import json
from typing import Any, Callable, Dict, List

import torch

from .base import Unspellable


def spell_options(options: Dict[str, Any]) -> str:
    """Empty if they hold a function, or a back end of the user's."""
    backends = importlib.import_module("torch._dynamo").list_backends(())
    values = [*options.values(), *(options.get("options") or {}).values()]
    is_plain = all(x is None or isinstance(x, (bool, int, float, str, dict)) for x in values)
    if not is_plain or options.get("backend", "inductor") not in backends or "/" in str(values):
        return ""
    words = [f"{k}={json.dumps(v) if isinstance(v, str) else v}" for k, v in options.items()]
    return f"torch.compile({', '.join(words)})"


def run_scripted_functions_eagerly() -> None:
    """TorchScript calls no Python, but since 2.0 it keeps each function for Dynamo to inline."""
    run_scripted = torch.jit.ScriptFunction.__call__

    def call(scripted: Any, *arguments: Any, **keywords: Any) -> Any:
        eager = getattr(scripted, "_torchdynamo_inline", functools.partial(run_scripted, scripted))
        return eager(*arguments, **keywords)

    torch.jit.ScriptFunction.__call__ = call


class CompiledRegions:
    def __init__(self, on_return: Callable[[int, Any], None]) -> None:
        """`on_return` gets the number of a region and what it returns."""
        self.on_return = on_return
        self.open: List[str] = []
        self.entered = 0
        if hasattr(torch, "compile"):
            setattr(torch, "compile", self.compile)  # noqa: B010

    def compile(self, model: Any = None, **options: Any) -> Any:
        if model is None:
            return functools.partial(self.compile, **options)
        if options.pop("disable", False):
            return model
        code = spell_options(options)

        def enter(*_: Any) -> None:
            self.entered += not self.open
            self.open.append(code)

        def leave(_module: Any, _inputs: Any, returned: Any) -> None:
            self.open.pop()
            if not self.open:
                self.on_return(self.entered, returned)

        if isinstance(model, torch.nn.Module):
            model.register_forward_pre_hook(enter)
            model.register_forward_hook(leave)
            return importlib.import_module("torch._dynamo").disable(model)

        @functools.wraps(model)
        def run(*arguments: Any, **keywords: Any) -> Any:
            enter()
            returned = None
            try:
                returned = model(*arguments, **keywords)
            finally:
                leave(model, arguments, returned)
            return returned

        return run

    def current(self) -> Dict[str, Any]:
        if self.open and not self.open[0]:
            raise Unspellable
        return {"compile": self.open[0], "region": self.entered} if self.open else {}
