"""A worker of a Python file; see perfrepro_worker/adapter.py.

usage: worker.py FILE NAME DRIVER RECORDER BYTECODE_FOLDER
"""

import sys


def main(path: str, name: str, driver: str, recorder: str, bytecode: str) -> None:
    sys.dont_write_bytecode = True
    from perfrepro_worker.bytecode import keep_bytecode

    keep_bytecode(bytecode)
    from perfrepro_worker import revision

    # The file's neighbours can be imported, but none may stand in for what torch itself needs.
    sys.path.pop(0)
    revision.steer_imports()
    sys.argv = [path]
    from perfrepro_worker.adapter import serve

    serve(path, name, driver, recorder)


if __name__ == "__main__":
    main(*sys.argv[1:])
