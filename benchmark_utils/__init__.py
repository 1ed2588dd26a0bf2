"""The shared code. benchopt gives every benchmark's package this name, so a process can hold only one of them."""

import sys
from pathlib import Path


def refuse_other_benchmarks() -> None:
    for name, module in list(sys.modules.items()):
        file = name.partition(".")[0] == __name__ and getattr(module, "__file__", None)
        if file and not any((folder / "compiler/jit.py").is_file() for folder in Path(file).parents):
            raise ImportError(f"{file} is another benchmark's {name}. Use each benchmark in a process of its own.")


refuse_other_benchmarks()
