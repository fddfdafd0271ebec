// What the model's headers ask of its library. The headers only pack arguments, so that kernels compile quickly.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace AscendC {

enum class TPosition : int32_t { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, MAX };
enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

}  // namespace AscendC

namespace portfarm::ascend {

enum class Type : uint8_t { kOther, kI8, kU8, kI16, kU16, kI32, kU32, kI64, kU64, kHalf, kBrain, kFloat, kDouble };
enum Pipe : uint8_t { kScalar, kVector, kCopyIn, kCopyOut, kCube, kPipes };
enum class Atomic : uint8_t { kNone, kAdd, kMax, kMin };

// A view of the unified buffer. Addresses count bytes.
struct Local {
  static constexpr int16_t kUnset = -2, kStatic = -1;
  uint64_t at = 0;
  uint32_t end = 0;
  uint32_t lease = 0;  // Which AllocTensor of its buffer gave it.
  int16_t buffer = kUnset;
  Type type = Type::kOther;
  AscendC::TPosition position = AscendC::TPosition::VECCALC;
};

// The elements that a vector instruction works on.
struct Shape {
  enum Kind : uint8_t { kCount, kLanes, kBits, kMaskRegister };
  struct Stride {
    uint32_t block = 1, repeat = 8;
  };
  Kind kind;
  int64_t count;  // Of elements, or of lanes in each repeat.
  uint64_t bits[2] = {};
  int64_t repeats = 0;
  Stride strides[3] = {};  // Of the destination and the sources, in blocks of 32 bytes.
};

// A source that is a tensor, or else a scalar.
struct Source {
  const Local* tensor = nullptr;
  const void* scalar = nullptr;
};

// clang-format off
enum class Op : uint8_t {
  Add, Sub, Mul, Div, Max, Min, And, Or, Not, ShiftLeft, ShiftRight, Abs, Exp, Ln, Sqrt, Rsqrt, Reciprocal, Relu,
  LeakyRelu, AddRelu, SubRelu, FusedMulAdd, FusedMulAddRelu, MulAddDst, Duplicate, CreateVecIndex, Copy,
  // The library's functions.
  Tanh, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh, Erf, Erfc, Lgamma, Log, Log2, Log10, Floor,
  Ceil, Round, Trunc, Frac, Sign, Sigmoid, Silu, Gelu, Power, Fmod, Xor, ClampMax, ClampMin,
};
// clang-format on

// Lengths and gaps count bytes.
struct Transfer {
  uint64_t blocks, length, globalGap, localGap;
  uint32_t left = 0, right = 0;   // Elements of padding.
  const void* padding = nullptr;  // Its value, if it has one.
  bool padded = false;            // It is a DataCopyPad.
};

enum class Span : uint8_t { kPair, kBlock, kRepeat };

[[noreturn]] void lacks(const char* what);
[[noreturn]] void trap();
void print(const char* format, ...);

int64_t blockIndex();
int64_t blockCount();
int64_t subBlockIndex();
int64_t subBlockCount();
bool onCubeCore();
void syncAll(bool vectorsOnly, bool inSoftware);
void checkMeetingPlace(const void* shared, const Local& scratch, int32_t cores);
void* systemWorkspace();
void setWorkspace(void* workspace);
void* userWorkspace(void* whole);

void openPipe();
void closePipe();
void resetPipe();
int initQueue(AscendC::TPosition from, AscendC::TPosition to, int depth, uint32_t buffers, uint32_t bytes);
Local initScratch(AscendC::TPosition position, uint32_t bytes);
Local partOf(const Local& scratch, uint64_t offset, uint64_t bytes);
Local placeTensor(AscendC::TPosition position, uint64_t at, uint64_t bytes);
Local allocate(int queue);
void release(int queue, const Local& tensor);
void enqueue(int queue, const Local& tensor);
void enqueue(int queue, const Local& tensor, AscendC::TPosition from, AscendC::TPosition to);
Local dequeue(int queue);
int queued(int queue);
int idle(int queue);

int freeEvent(Pipe from, Pipe to, bool take);
void releaseEvent(Pipe from, Pipe to, int id);
void setFlag(Pipe from, Pipe to, int id);
void waitFlag(Pipe from, Pipe to, int id);
void barrier(Pipe pipe);  // kPipes is all of them.

// An address that only device code can follow. The compiler orders accesses through it if it is `synchronised`.
void* elementAddress(const Local& tensor, uint64_t offset, uint32_t size, bool synchronised);
// Where the bytes at an address of device code really are.
void* scalarAccess(const void* address, uint64_t size, bool write);
void flushCache(const void* address, bool everything);

void copyIn(const Local& to, const void* from, const Transfer& transfer);
void copyOut(void* to, const Local& from, const Transfer& transfer);
void copyWithin(const Local& to, const Local& from, uint32_t blocks, uint32_t length, uint32_t fromGap, uint32_t toGap);
// The bytes that DataCopy moves of `bytes`.
uint64_t roundedDown(uint64_t bytes);
void setPadding(const void* value, uint32_t size);
void setAtomic(Atomic kind, Type type);

void setMask(uint64_t high, uint64_t low);
void setMaskLength(int64_t length);
void setMaskCounts(bool counts);
void elementWise(const char* name, Op op, const Local& to, Source a, Source b, const Shape& shape);
uint32_t leastScratch(Op op, Type type);
void libraryCall(const char* name, Op op, const Local& to, Source a, Source b, const Local* scratch, int64_t count);
void cast(const Local& to, const Local& from, AscendC::RoundMode mode, const Shape& shape);
void castScalar(void* to, Type toType, const void* from, Type fromType, AscendC::RoundMode mode);
// With no destination, the result stays in a register.
void compare(const char* name, const Local* to, const Local& a, Source b, AscendC::CMPMODE mode, const Shape& shape);
void storeComparison(const Local& to);
void select(const Local& to, const Local& mask, const Local& a, Source b, AscendC::SELMODE mode, const Shape& shape);
void gather(const Local& to, const Local& from, const Local& offsets, uint32_t base, const Shape& shape);
void broadcastBlocks(const Local& to, const Local& from, uint32_t repeats, Shape::Stride stride);
void transpose(const Local& to, const Local& from);
void reduce(const char* name, Op op, const Local& to, const Local& from, const Local& scratch, const Shape& shape,
            bool withIndex);
void lastSum(void* to, Type type);
void reduceSpans(const char* name, Op op, Span span, const Local& to, const Local& from, const Shape& shape,
                 AscendC::ReduceOrder order);

}  // namespace portfarm::ascend
