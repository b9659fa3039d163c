"""A user's text file, in whichever common encoding it was saved."""

from pathlib import Path

from charset_normalizer import from_path

from marketmood.errors import InputError

_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "cp1250", "cp1251", "gb18030", "cp932"]


def read_text(path: Path) -> str:
    match = from_path(path, cp_isolation=_ENCODINGS, preemptive_behaviour=False, threshold=1).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{path} is not text; save it as plain text or CSV")
    return text
