"""Files that the perfrepro command may read at any moment."""

import os


def write_whole(path: str, text: str) -> None:
    with open(path + ".part", "w", encoding="utf-8") as file:
        file.write(text)
    os.rename(path + ".part", path)
