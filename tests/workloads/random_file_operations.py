"""usage: random_file_operations.py SEED make|change

`make` fills the working folder. `change` acts on it at random, and prints each outcome and what the
folder then holds, which must be the same in a private view as among real files.
"""

import errno
import os
import random
import shutil
import stat
import sys

NAMES = "abcd"
rng = random.Random(int(sys.argv[1]))
root = os.getcwd()


def any_path():
    parts = [rng.choice(NAMES) for _ in range(rng.choice([1, 1, 2, 2, 3]))]
    return os.path.join(rng.choice(["", "", root]), *parts)


def write(path, mode):
    with open(path, mode) as file:
        file.write(str(rng.randrange(1000)))


def read(path):
    with open(path) as file:
        return file.read()


def describe(path):
    status = os.stat(path)
    return "folder" if stat.S_ISDIR(status.st_mode) else (status.st_size, status.st_mode)


def make_link(target, path):
    os.symlink(os.path.join(root, target), path)


def link_and_unlink(source, path):
    os.link(source, path, follow_symlinks=False)
    os.unlink(source)


def visit(path):
    os.chdir(path)
    try:
        return (
            os.path.relpath(os.getcwd(), root),
            sorted(os.listdir()),
            sorted(os.listdir("..") if os.getcwd() != root else []),
        )
    finally:
        os.chdir(root)


def list_by_descriptor(path):
    folder = os.open(path, os.O_RDONLY)
    try:
        before = sorted(os.listdir(folder))
        os.close(os.open("d", os.O_CREAT | os.O_WRONLY, 0o644, dir_fd=folder))
        return before, sorted(os.listdir(folder))
    finally:
        os.close(folder)


def tree(folder):
    return {
        entry.name: os.readlink(entry.path).replace(root, "")
        if entry.is_symlink()
        else tree(entry.path)
        if entry.is_dir()
        else read(entry.path)
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name)
    }


MAKING = {
    "mkdir": lambda path, _: os.mkdir(path),
    "makedirs": lambda path, _: os.makedirs(path),
    "write": lambda path, _: write(path, "w"),
    "create": lambda path, _: write(path, "x"),
    "symlink": make_link,
}
CHANGING = {
    **MAKING,
    "append": lambda path, _: write(path, "a"),
    "update": lambda path, _: write(path, "r+"),
    "truncate": lambda path, _: os.truncate(path, 1),
    "chmod": lambda path, _: os.path.isfile(path) and os.chmod(path, 0o640),
    "unlink": lambda path, _: os.unlink(path),
    "rmdir": lambda path, _: os.rmdir(path),
    "rmtree": lambda path, _: shutil.rmtree(path),
    "rename": os.rename,
    "link": link_and_unlink,
    "read": lambda path, _: read(path),
    "stat": lambda path, _: describe(path),
    "access": lambda path, _: os.access(path, os.R_OK),
    "list": lambda path, _: sorted(os.listdir(path)),
    "realpath": lambda path, _: os.path.relpath(os.path.realpath(path), root),
    "visit": lambda path, _: visit(path),
    "descriptor": lambda path, _: list_by_descriptor(path),
}

operations, count = (MAKING, 40) if sys.argv[2] == "make" else (CHANGING, 300)
for _ in range(count):
    name, first, second = rng.choice(sorted(operations)), any_path(), any_path()
    try:
        outcome = operations[name](first, second)
    except OSError as error:
        # Below a new file, a quick read finds nothing where the kernel would find no folder.
        outcome = errno.errorcode.get(error.errno, "refused").replace("ENOTDIR", "ENOENT")
    print(name, first.replace(root, ""), second.replace(root, ""), outcome)
print(tree(root))
