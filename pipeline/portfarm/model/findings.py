"""What reading a project's source says about porting it."""

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    code: str
    """Stable, such as PF012."""
    title: str
    file: str
    """Relative to the root of the user's source tree."""
    line: int
    reason: str
    remedy: str
    effort: Literal["none", "low", "medium", "high"]
    repaired: bool = False
    blocking: bool = False
    """Needs hand work: a port that does not build or run because of it is `blocked` rather than `failed`."""
    shown_by: str = ""
    """A pattern for what a run says when it meets this. If there is one, it blocks those results and no others."""

    def blocks(self, message: str) -> bool:
        return bool(re.search(self.shown_by, message)) if self.shown_by else self.blocking


@dataclass(frozen=True)
class Diagnostic:
    """A compiler's error, placed in the user's original file."""

    file: str
    line: int
    message: str
