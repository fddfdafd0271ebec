"""Runs in the toolchain, on its Python: reads clang's bitcode through LLVM's C API, and writes the kernels as JSON.

dump.py LIBRARY DEVICE.bc HOST.bc OWN_HEADERS OUT.json
"""

import ctypes
import json
import sys
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_double, c_int, c_longlong, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

Json = Any
Handle = c_void_p

_DEVICE_PASSES = b"always-inline,function(sroa,instsimplify,simplifycfg,sroa,lower-switch,adce,loop-simplify,lcssa)"
_HOST_PASSES = b"always-inline,function(sroa,instsimplify),ipsccp"
_KERNEL_CONVENTION = 71
_FUNCTION_ATTRIBUTE = -1
_OPCODES = dict(
    enumerate(
        str.split(
            "- ret br switch indirectbr invoke - unreachable add fadd sub fsub mul fmul udiv sdiv fdiv urem srem "
            "frem shl lshr ashr and or xor alloca load store getelementptr trunc zext sext fptoui fptosi uitofp "
            "sitofp fptrunc fpext ptrtoint inttoptr bitcast icmp fcmp phi call select - - va_arg extractelement "
            "insertelement shufflevector extractvalue insertvalue fence cmpxchg atomicrmw resume landingpad "
            "addrspacecast"
        )
    )
) | {66: "fneg", 68: "freeze"}
_PREDICATES = dict(enumerate(str.split("false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true"))) | dict(
    enumerate(str.split("eq ne ugt uge ult ule sgt sge slt sle"), 32)
)
_TYPES = {0: "void", 1: "half", 2: "float", 3: "double", 12: "ptr", 18: "bfloat"}
_INTEGER, _STRUCT, _ARRAY = 8, 10, 11


class Llvm:
    def __init__(self, library: str, own_headers: str) -> None:
        self._library = ctypes.CDLL(library)
        self._own_headers = own_headers
        self._layout = Handle()
        self._numbers: dict[int | None, int] = {}

    def call(self, result: Any, name: str, *arguments: Any) -> Any:
        function = getattr(self._library, f"LLVM{name}")
        function.restype = result
        return function(*arguments)

    def get(self, name: str, *arguments: Any) -> Handle:
        return Handle(self.call(c_void_p, name, *arguments))

    def number(self, name: str, *arguments: Any) -> int:
        return int(self.call(c_int, name, *arguments))

    def name(self, value: Handle) -> str:
        return str(self.call(c_char_p, "GetValueName2", value, byref(c_size_t())).decode(errors="replace"))

    def each(self, what: str, owner: Handle) -> Iterator[Handle]:
        item = self.get(f"GetFirst{what}", owner)
        while item:
            yield item
            item = self.get(f"GetNext{what}", item)

    def operands(self, value: Handle) -> list[Handle]:
        return [self.get("GetOperand", value, index) for index in range(self.number("GetNumOperands", value))]

    def read(self, path: str) -> Handle:
        buffer, module = Handle(), Handle()
        failed = self.number("CreateMemoryBufferWithContentsOfFile", path.encode(), byref(buffer), byref(c_char_p()))
        if failed or self.number("ParseBitcode2", buffer, byref(module)):
            sys.exit(f"cannot read {path}")
        self._layout = self.get("GetModuleDataLayout", module)
        return module

    def optimise(self, module: Handle, passes: bytes) -> None:
        if self.get("RunPasses", module, passes, None, self.get("CreatePassBuilderOptions")):
            sys.exit(f"LLVM cannot run {passes.decode()}")

    def attribute(self, name: str) -> int:
        return self.number("GetEnumAttributeKindForName", name.encode(), c_size_t(len(name)))

    def size(self, kind: Handle) -> int:
        return int(self.call(c_longlong, "ABISizeOfType", self._layout, kind))

    def fields(self, kind: Handle) -> list[tuple[int, Handle]]:
        if self.number("GetTypeKind", kind) == _ARRAY:
            element = self.get("GetElementType", kind)
            return [(index * self.size(element), element) for index in range(self.number("GetArrayLength", kind))]
        return [
            (self.number("OffsetOfElement", self._layout, kind, index), self.get("StructGetTypeAtIndex", kind, index))
            for index in range(self.number("CountStructElementTypes", kind))
        ]

    def type(self, kind: Handle) -> Json:
        """A scalar's name, or an aggregate's offsets and fields."""
        code = self.number("GetTypeKind", kind)
        if code in (_STRUCT, _ARRAY):
            return [[offset, self.type(field)] for offset, field in self.fields(kind)]
        return f"i{self.number('GetIntTypeWidth', kind)}" if code == _INTEGER else _TYPES.get(code, "other")

    def identify(self, value: Handle) -> int:
        return self._numbers.setdefault(value.value, len(self._numbers))

    def value(self, value: Handle) -> Json:
        kind = self.type(self.get("TypeOf", value))
        if self.get("IsAConstantInt", value):
            return {"op": "constant", "type": kind, "detail": self.call(c_longlong, "ConstIntGetSExtValue", value)}
        if self.get("IsAConstantFP", value):
            number = self.call(c_double, "ConstRealGetDouble", value, byref(c_int()))
            return {"op": "constant", "type": kind, "detail": number}
        if self.get("IsAGlobalVariable", value):
            space = self.number("GetPointerAddressSpace", self.get("TypeOf", value))
            external = self.number("IsDeclaration", value)
            return {"op": "global", "type": kind, "detail": [self.name(value), space, external]}
        if self.get("IsAConstantExpr", value):
            return self.operation(value, self.number("GetConstOpcode", value))
        if self.number("IsUndef", value):
            return {"op": "undefined", "type": kind}
        if self.get("IsAConstant", value):
            return {"op": "zero" if self.number("IsNull", value) else "other", "type": kind}
        return self.identify(value)

    def _address(self, value: Handle, indices: list[Handle]) -> Json:
        """The constant bytes, then the bytes for a step of each index."""
        kind = self.get("GetGEPSourceElementType", value)
        offset, scales = 0, [self.size(kind)]
        for index in indices[1:]:
            if self.number("GetTypeKind", kind) == _STRUCT:
                start, kind = self.fields(kind)[self.call(c_longlong, "ConstIntGetSExtValue", index)]
                offset += start
                scales.append(0)
            else:
                kind = self.get("GetElementType", kind)
                scales.append(self.size(kind))
        return [offset, *scales]

    def operation(self, value: Handle, opcode: int) -> Json:
        op, operands = _OPCODES.get(opcode, "other"), self.operands(value)
        detail: Json = None
        if op == "getelementptr":
            detail = self._address(value, operands[1:])
        elif op == "call":
            called = operands.pop()
            detail = "inline assembly" if self.get("IsAInlineAsm", called) else self.name(called)
        elif op in ("icmp", "fcmp"):
            detail = _PREDICATES[self.number(f"Get{op[0].upper()}CmpPredicate", value)]
        elif op == "phi":
            detail = [self.identify(self.get("GetIncomingBlock", value, index)) for index in range(len(operands))]
        elif op == "br":
            count = self.number("GetNumSuccessors", value)
            detail = [self.identify(self.get("GetSuccessor", value, index)) for index in range(count)]
            operands = operands[: count - 1]
        elif op in ("extractvalue", "insertvalue"):
            detail = self.call(ctypes.POINTER(c_uint), "GetIndices", value)[: self.number("GetNumIndices", value)]
        return {
            "op": op,
            "type": self.type(self.get("TypeOf", value)),
            "operands": [self.value(operand) for operand in operands],
            "types": [self.type(self.get("TypeOf", operand)) for operand in operands],
            "detail": detail,
        }

    def _file(self, scope: Handle) -> str:
        file = self.get("DIScopeGetFile", scope)
        return str(self.call(c_char_p, "DIFileGetFilename", file, byref(c_uint())).decode(errors="replace"))

    def place(self, instruction: Handle) -> Json:
        """The innermost line that is the project's own."""
        location = self.get("InstructionGetDebugLoc", instruction)
        while location:
            file, line = (
                self._file(self.get("DILocationGetScope", location)),
                self.number("DILocationGetLine", location),
            )
            if line and not file.startswith((self._own_headers, "/usr/")):
                return [file, line]
            location = self.get("DILocationGetInlinedAt", location)
        return None

    def _parameter(self, function: Handle, index: int) -> Json:
        value = self.get("GetParam", function, index)
        copied = self.get("GetEnumAttributeAtIndex", function, index + 1, self.attribute("byval"))
        kind = self.get("GetTypeAttributeValue", copied) if copied else self.get("TypeOf", value)
        return {"id": self.identify(value), "name": self.name(value), "type": self.type(kind), "size": self.size(kind)}

    def kernel(self, function: Handle) -> Json:
        self._numbers = {}
        scope = self.get("GetSubprogram", function)
        return {
            "symbol": self.name(function),
            "place": [self._file(scope), self.number("DISubprogramGetLine", scope)],
            "parameters": [self._parameter(function, index) for index in range(self.number("CountParams", function))],
            "blocks": {
                self.identify(block): [
                    self.operation(each, self.number("GetInstructionOpcode", each))
                    | {"id": self.identify(each), "place": self.place(each)}
                    for each in self.each("Instruction", block)
                ]
                for block in self.each("BasicBlock", function)
            },
        }

    def kernels(self, path: str) -> Json:
        module = self.read(path)
        inline = self.get("CreateEnumAttribute", self.get("GetGlobalContext"), self.attribute("alwaysinline"), None)
        kernels = []
        for function in self.each("Function", module):
            if self.number("IsDeclaration", function):
                continue
            if self.number("GetFunctionCallConv", function) == _KERNEL_CONVENTION:
                kernels.append(function)
            else:
                self.get("RemoveEnumAttributeAtIndex", function, _FUNCTION_ATTRIBUTE, self.attribute("noinline"))
                self.get("AddAttributeAtIndex", function, _FUNCTION_ATTRIBUTE, inline)
            if function in kernels:
                self.get("SetLinkage", function, 0)
        self.optimise(module, _DEVICE_PASSES)
        return [self.kernel(function) for function in kernels]

    def launches(self, path: str) -> Json:
        """Each launch's stub, and its block's shape with null for what is not constant."""
        module = self.read(path)
        self.optimise(module, _HOST_PASSES)
        found, shape = [], [None] * 3
        for function in self.each("Function", module):
            for block in self.each("BasicBlock", function):
                for each in self.each("Instruction", block):
                    if not (self.get("IsACallInst", each) or self.get("IsAInvokeInst", each)):
                        continue
                    called = self.name(self.get("GetCalledValue", each))
                    if called == "portfarm_block":
                        sizes = [self.value(operand) for operand in self.operands(each)[:3]]
                        shape = [size.get("detail") if isinstance(size, dict) else None for size in sizes]
                    elif "__device_stub__" in called:
                        found.append([called, shape])
                        shape = [None] * 3
        return found


def demangle(symbol: str) -> str:
    function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    function.restype = c_char_p
    text = function(symbol.encode(), None, None, None) if symbol.startswith("_Z") else None
    return str(text.decode()) if text else symbol


def main(library: str, device: str, host: str, own_headers: str, out: str) -> None:
    llvm = Llvm(library, own_headers)
    kernels = llvm.kernels(device)
    launches = llvm.launches(host) if kernels and Path(host).exists() else []
    for kernel in kernels:
        signature = kernel["signature"] = demangle(kernel["symbol"])
        kernel["launches"] = [
            shape for stub, shape in launches if demangle(stub).replace("__device_stub__", "") == signature
        ]
    Path(out).write_text(json.dumps(kernels))


if __name__ == "__main__":
    main(*sys.argv[1:])
