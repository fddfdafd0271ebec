"""What a model of a chip counted as a case ran. Unlike times, the counts are the same on every machine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KernelWork:
    """Of all one kernel's launches."""

    name: str
    launches: int = 0
    cores: int = 0
    """The most that one launch used."""
    bytes_read: int = 0
    bytes_written: int = 0
    vector_operations: int = 0
    """Each works on up to 256 bytes."""
    cube_operations: int = 0
    """Each multiplies two fractals."""
    scalar_operations: int = 0
    scalar_accesses: int = 0
    """Those of the scalar operations that load or store an element."""
    busiest_load: int = 0
    """Of the core that had most to do in each launch."""
    balance: float = 1.0
    """The cores' mean load over the greatest."""

    @property
    def bytes_moved(self) -> int:
        return self.bytes_read + self.bytes_written
