"""The kinds of value that any part of the manifest may take."""

import re
import shlex
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

FORMS = ("[short]", "[full]")
"""Tell apart the two ways to write a value. They stand among the keys of its errors."""
MOST_CASES = 10_000


def form(value: object) -> str:
    return FORMS[isinstance(value, dict | BaseModel)]


def matrix_values(value: object) -> object:
    """One value, or a range such as 1..8."""
    if isinstance(value, str) and (ends := re.fullmatch(r"(-?\d{1,18}) ?\.\. ?(-?\d{1,18})", value)):
        numbers = range(int(ends[1]), int(ends[2]) + 1)
        if not 0 < len(numbers) <= MOST_CASES:
            raise ValueError(f"'{value}' must hold from 1 to {MOST_CASES:,} values")
        return list(map(str, numbers))
    return listed(value)


def listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _inside(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"'{text}' must be a relative path with no '..'")
    return str(path)


def _seconds(value: object) -> object:
    if isinstance(value, str) and (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|m|min|h)", value)):
        return float(match[1]) * {"s": 1, "m": 60, "min": 60, "h": 3600}[match[2]]
    return value


def one_line(text: str) -> str:
    if not re.sub("[\u200c\u200d]", "", text).isprintable():  # Joiners are part of Persian words, and of emoji.
        raise ValueError("must be one line of printable text")
    return text


def words(value: object) -> object:
    return shlex.split(value) if isinstance(value, str) else value


Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(one_line)]
Words = Annotated[tuple[Text, ...], BeforeValidator(words)]
Inside = Annotated[Text, AfterValidator(_inside)]
Positive = Annotated[float, Field(gt=0)]
Seconds = Annotated[Positive, BeforeValidator(_seconds)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}
        return {} if data is None else data
