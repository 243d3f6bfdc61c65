"""The largest inputs that pydiar takes. All lie well above real use."""

from pydiar.errors import InputError

MAX_HOURS = 100
MAX_CHANNELS = 64
MIN_RATE, MAX_RATE = 4_000, 768_000
MAX_TEXT_BYTES = 2**30
MAX_BYTES_IN_MEMORY = 2**32
"""Of audio from standard input or an open file."""


def check_format(name: str, rate: float, channels: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"{name}: a rate of {rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
    if not 1 <= channels <= MAX_CHANNELS:
        raise InputError(f"{name}: has {channels} channels; pydiar reads 1 to {MAX_CHANNELS}")


def check_length(name: str, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InputError(f"{name}: is longer than the limit of {MAX_HOURS} hours; split it")
