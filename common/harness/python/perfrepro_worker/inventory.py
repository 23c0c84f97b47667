"""The packages of the environment."""

import sys
from typing import Dict


def facts() -> Dict[str, str]:
    names = ("numpy", "timm", "torchaudio", "torchvision", "transformers", "triton")
    return {name: str(getattr(sys.modules.get(name), "__version__", "")) for name in names}
