"""What a result records of the interpreter, and of the frameworks that have been imported."""

import sys
from typing import Any, Dict

from . import inventory, revision
from .frameworks import known


def python_facts() -> Dict[str, str]:
    facts = {"built_for": "", "configuration": "", "python": "{}.{}.{}".format(*sys.version_info)}
    torch: Any = sys.modules.get("torch")
    if torch:
        facts["built_for"] = ".".join(str(torch.__version__).split("+")[0].split(".")[:3])
        facts["configuration"] = torch.__config__.show()
        facts["threads"] = str(torch.get_num_threads())
        facts["string_abi"] = "cxx11" if torch.compiled_with_cxx11_abi() else "pre-cxx11"
    return {**known.facts(), **facts, **inventory.facts(), **revision.facts()}
