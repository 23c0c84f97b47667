"""Marks the user's own words in a message, as support/program_output.hpp describes."""

START, END = "\u2068", "\u2069"


def as_output(text: str) -> str:
    plain = text.replace(START, "").replace(END, "")
    return "\n".join(line and START + line + END for line in plain.split("\n"))
