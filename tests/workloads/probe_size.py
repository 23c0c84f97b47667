import os


def mebibytes():
    return int(os.environ.get("PROBE_MIB", "40"))
