"""Pieces of text that messages and reports share."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_line(text: str) -> str:
    """Text without line breaks or control characters."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def valid_text(text: str) -> str:
    """A name from the file system or an error's message, on one line and fit to be encoded."""
    return one_line(text.encode(errors="backslashreplace").decode())
