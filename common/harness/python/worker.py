"""The parent of a Python file's workers; see perfrepro_worker/parent.py.

usage: worker.py FILE NAME DRIVER RECORDER BYTECODE_FOLDER NOTES_FOLDER preload|bare
"""

import sys


def main(
    path: str, name: str, driver: str, recorder: str, bytecode: str, notes: str, mode: str
) -> None:
    own_command = [sys.executable, "-u", *sys.argv]
    sys.dont_write_bytecode = True
    from perfrepro_worker.bytecode import keep_bytecode

    keep_bytecode(bytecode)
    from perfrepro_worker import revision
    from perfrepro_worker.parent import wait_to_be_a_worker
    from perfrepro_worker.preloading import Preloader

    # The file's neighbours can be imported, but none may stand in for what torch itself needs.
    sys.path.pop(0)
    revision.steer_imports()
    sys.argv = [path]
    preloader = Preloader(path, notes)
    wait_to_be_a_worker(preloader, mode == "preload", own_command)
    from perfrepro_worker.adapter import serve

    serve(preloader, name, driver, recorder)


if __name__ == "__main__":
    main(*sys.argv[1:])
