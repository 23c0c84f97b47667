"""Records the calls that the user's code makes into libraries, from the start of the process.

Those before the timed part make the objects that it uses.
"""

import contextlib
import dis
import inspect
import sys
import time
from typing import Any, Dict, List, NamedTuple, Optional, Set, Tuple

from ..code_places import defaults_of
from ..timers.places import runs_users_code
from .base import MOST_CALLS, Call, Recording, Unspellable
from .public_names import function_in, is_library, member_in, public_name
from .stand_ins import StandIns, array_like

RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class OpenCall(NamedTuple):
    frame: Any
    call: Call
    first: Any
    modules: Set[str]
    start: float


def arguments_in(frame: Any, function: Any) -> Tuple[List[Any], Dict[str, Any], Dict[str, Any]]:
    """By position, by a declared name, and the other keywords. Defaults are left out."""
    code, given, usual = frame.f_code, inspect.getargvalues(frame), defaults_of(function)
    more = list(given.locals[given.varargs]) if given.varargs else []
    positional, named = [], {}
    for place, name in enumerate(given.args):
        value = given.locals[name]
        if place < code.co_argcount and (more or name not in usual):
            positional.append(value)
        elif name not in usual or usual[name] is not value:
            named[name] = value
    return positional + more, named, dict(given.locals[given.keywords]) if given.keywords else {}


def first_argument_in(frame: Any) -> Any:
    given = inspect.getargvalues(frame)
    if frame.f_code.co_argcount:
        return given.locals[given.args[0]]
    return next(iter(given.locals[given.varargs]), None) if given.varargs else None


def is_of_library(value: Any) -> bool:
    module = (value if isinstance(value, type) else type(value)).__module__
    return module.partition(".")[0] not in ("torch", "numpy") and is_library(module)


def context_in_force() -> str:
    torch = sys.modules.get("torch")
    if torch is None:
        return ""
    from .tensors import autocast_in_force

    items = ["" if torch.is_grad_enabled() else "torch.no_grad()", autocast_in_force()]
    return ", ".join(filter(None, items))


def index_of_gradient(returned: Any) -> Optional[str]:
    """The index of a tensor with a gradient. Models return their loss or their output first."""
    if isinstance(returned, (tuple, list)) and returned:
        index, returned = "[0]", returned[0]
    elif isinstance(returned, dict) and returned and is_of_library(returned):
        key = next(iter(returned))
        is_public = isinstance(key, str) and key in getattr(returned, "__dataclass_fields__", ())
        index, returned = f'["{key}"]', returned[key] if is_public else None
    else:
        index = ""
    return (
        index
        if type(returned).__module__ == "torch" and getattr(returned, "grad_fn", None)
        else None
    )


class LibraryRecorder(Recording):
    def __init__(self) -> None:
        super().__init__()
        self.open: List[OpenCall] = []
        self.texts: Dict[str, str] = {}
        self.sizes: Set[int] = set()
        # Of the calls before the timed part, and of those in it.
        self.counts = [0, 0]
        sys.setprofile(self.on_event)

    def resume(self) -> None:
        super().resume()
        self.open.clear()  # they are what runs the timed part

    def on_event(self, frame: Any, event: str, returned: Any) -> None:
        if event == "call":
            if frame.f_code.co_name in ("backward", "grad") and self.resumed_at is not None:
                self.has_backward |= frame.f_globals.get("__name__") == "torch.autograd"
            if self.open:
                self.open[-1].modules.add(frame.f_globals.get("__name__", ""))
            if frame.f_back and runs_users_code(frame.f_back) and not runs_users_code(frame):
                # A call that cannot be written down must not stop the program.
                with contextlib.suppress(Exception):
                    self.begin(frame)
        elif event == "return" and self.open and self.open[-1].frame is frame:
            with contextlib.suppress(Exception):
                self.end(self.open.pop(), returned)

    def begin(self, frame: Any) -> None:
        is_timed = self.resumed_at is not None
        if frame.f_code.co_flags & RESUMABLE or self.counts[is_timed] > MOST_CALLS / 2:
            return
        first = first_argument_in(frame)
        member = member_in(frame, first) if is_of_library(first) else None
        function = member[2] if member else function_in(frame)
        owner = (first if isinstance(first, type) else type(first)) if member else function
        module, name = public_name(owner)
        if module.partition(".")[0] == "torch":
            raise Unspellable
        is_method = member and member[0] not in ("__init__", "__new__")
        title = f"{module}.{name}" + ("." + member[0] if member and is_method else "")
        stand_ins = StandIns(module.partition(".")[0], self.values, self.texts, self.sizes)
        positional, named, others = arguments_in(frame, function)
        try:
            callee = title
            if member and is_method:
                callee = (stand_ins.spell(first) + "." + member[0]).replace(".__call__", "")
            words = [stand_ins.spell(value) for value in positional[bool(member) :]]
            named.update((stand_ins.text(key), value) for key, value in others.items())
            words += [f"{key}={stand_ins.spell(value)}" for key, value in named.items()]
            inputs = [self.input_for(value) for value in stand_ins.inputs]
        except Exception:
            if is_timed:
                self.left_out.add(title)
            raise
        is_property = member and isinstance(member[1], property)
        call = {
            "function": title,
            "code": callee if is_property else f"{callee}({', '.join(words)})",
            "inputs": inputs,
            "imports": sorted({module, *stand_ins.imports}),
            "is_setup": not is_timed,
            "context": context_in_force() if is_timed else "",
            "constructs": bool(member) and member[0] == "__init__",  # type: ignore[index]
        }
        self.counts[is_timed] += 1
        self.open.append(OpenCall(frame, call, member and first, {module}, time.perf_counter()))

    def input_for(self, value: Any) -> Dict[str, Any]:
        number = self.values.find(value)
        if type(value).__module__ == "torch":
            from .tensors import describe

            return dict(describe(value), value=number or self.values.add(value))
        if number is None:
            code, number = array_like(value), self.values.add(value)
            made = {"code": code, "outputs": [number], "imports": ["numpy"], "packages": ["numpy"]}
            self.calls.append(dict(made, function="numpy.ndarray", is_setup=True))
        return {"value": number}

    def end(self, ended: OpenCall, returned: Any) -> None:
        call, frame = ended.call, ended.frame
        if not dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN"):
            return
        call["ms"] = 1e3 * (time.perf_counter() - ended.start)
        call["packages"] = sorted({x.partition(".")[0] for x in ended.modules if is_library(x)})
        if call.pop("constructs"):
            call["outputs"] = [self.values.add(ended.first)]
        elif self.values.find(ended.first) and (returned is None or returned is ended.first):
            call.update(mutates=True, outputs=[self.values.add(ended.first)])
        elif not call["is_setup"] and index_of_gradient(returned) is not None:
            call["code"] += index_of_gradient(returned)
            call["outputs"] = call["differentiable"] = [self.values.add(object())]
        else:
            is_followed = is_of_library(returned)
            call["outputs"] = [self.values.add(returned if is_followed else object())]
        self.calls.append(call)

    def result(self) -> Dict[str, Any]:
        sys.setprofile(None)
        with contextlib.suppress(ImportError):  # it came with Python 3.10
            from importlib.metadata import packages_distributions

            names = packages_distributions()
            for call in self.calls:
                call["packages"] = [names.get(name, [name])[0] for name in call["packages"]]
        return super().result()
