"""The types that an operator's arguments may have."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dtype:
    size: int
    c_type: str
    poison: int
    """The bits that fill outputs and guard zones: for a float, a NaN that no arithmetic gives."""
    largest: int | float
    smallest: int | float
    rtol: float = 0.0
    atol: float = 0.0
    header: str | None = None

    @property
    def is_float(self) -> bool:
        return isinstance(self.largest, float)


def _float(size: int, c_type: str, poison: int, largest: float, rtol: float, atol: float, header: str = "") -> Dtype:
    return Dtype(size, c_type, poison, largest, -largest, rtol, atol, header or None)


def _integer(bits: int, *, signed: bool) -> Dtype:
    smallest = -(1 << bits - 1) if signed else 0
    c_type = f"{'int' if signed else 'uint'}{bits}_t"
    return Dtype(bits // 8, c_type, int.from_bytes(b"\xa5" * (bits // 8)), smallest + (1 << bits) - 1, smallest)


DTYPES = {
    "float32": _float(4, "float", 0x7FE5A5A5, 3.4028235e38, 1e-6, 1e-6),
    "float64": _float(8, "double", 0x7FFDA5A5A5A5A5A5, 1.7976931348623157e308, 1e-6, 1e-6),
    # Each allows a value to round to its neighbour, and no more.
    "float16": _float(2, "__half", 0x7EA5, 65504.0, 1e-3, 1e-5, "cuda_fp16.h"),
    "bfloat16": _float(2, "__nv_bfloat16", 0x7FE5, 3.3895314e38, 8e-3, 1e-5, "cuda_bf16.h"),
    **{f"int{bits}": _integer(bits, signed=True) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": _integer(bits, signed=False) for bits in (8, 16, 32, 64)},
    "bool": Dtype(1, "bool", 0xA5, 1, 0),
}
ALIASES = {"float": "float32", "double": "float64", "half": "float16", "bf16": "bfloat16", "int": "int32"}
