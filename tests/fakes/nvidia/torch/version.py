# perfrepro reads this file without running it, so it keeps the quotes of a real one.
# fmt: off
__version__ = '2.11.0+cu130'
cuda = '13.0'
