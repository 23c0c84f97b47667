"""Runs at the start of each Python process of a workload, whose PYTHONPATH begins here."""

import os
import sys


def start() -> None:
    own_folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != own_folder]
    sys.path.insert(0, os.path.dirname(own_folder))
    writes_no_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        from perfrepro_worker.command import watch

        if "PERFREPRO_PROFILES" in os.environ:
            from perfrepro_worker.explaining import Explaining

            Explaining().prepare_to_explain(os.environ["PERFREPRO_PROFILES"])
    finally:
        sys.path.pop(0)
        sys.dont_write_bytecode = writes_no_bytecode
    if "PERFREPRO_RUN" in os.environ:
        watch(os.environ["PERFREPRO_RUN"])

    # The environment may have a module of this name, which this one would otherwise hide.
    own_module = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        sys.modules[__name__] = own_module
        if error.name != __name__:
            raise


start()
