"""What one stand-in toolkit is set up to do."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

_FILE = "settings.json"


@dataclass(frozen=True)
class Settings:
    compiler: str
    """`hipcc`, `nvcc` or `bisheng`; or `none`, which only notes its calls."""
    arch: str
    device_flags: list[str] = field(default_factory=list)
    """Added when compiling a CUDA source."""
    report: str = ""
    """The file that takes what the compiler says of each kernel's resources. Empty asks for none."""
    tree: str = ".."
    """The top of the port, from the toolkit."""

    def save(self, toolkit: Path) -> None:
        (toolkit / _FILE).write_text(json.dumps(asdict(self), indent=1) + "\n")

    @classmethod
    def load(cls, toolkit: Path) -> "Settings":
        return cls(**json.loads((toolkit / _FILE).read_text()))
