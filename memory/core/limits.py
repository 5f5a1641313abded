"""Sizes past which input is refused. docs/reference.md lists them for users."""

from erstwhile.core.errors import InvalidInputError

MEGABYTE = 1024 * 1024

NAME_CHARS = 128
ID_CHARS = 256
SLUG_CHARS = 512
TURN_CHARS = 1_000_000
FACT_CHARS = 10_000
NOTE_CHARS = 5_000_000
INSTRUCTION_CHARS = 4_000
SUBJECTS = 20
METADATA_CHARS = 65_536
QUERY_CHARS = 20_000
HITS = 1_000
GREP_SECONDS = 5.0

NESTING = 100
FILE_BYTES = 20_000 * MEGABYTE
RECORD_BYTES = 256 * MEGABYTE
ZIP_MEMBERS = 200_000
ZIP_RATIO = 200

BODY_BYTES = 10 * MEGABYTE
REQUESTS_AT_ONCE = 16  # Of one namespace. More wait their turn.


def check_length(what: str, text: str, most: int) -> None:
    if len(text) > most:
        raise InvalidInputError(f"{what} has {len(text):,} characters; the limit is {most:,}.")
