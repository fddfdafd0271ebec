// The instructions and library functions that work element by element.
#include <algorithm>

#include "instruction.h"

namespace portfarm::ascend {
namespace {

using enum Op;

constexpr size_t kStep = 512;

Types typesOf(Op op) {
  switch (op) {
    case Add:
    case Sub:
    case Mul:
    case Max:
    case Min:
    case CreateVecIndex: return {kHalf, kFloat, kI16, kI32};
    case Relu:
    case Power: return {kHalf, kFloat, kI32};
    case AddRelu:
    case SubRelu: return {kHalf, kFloat, kI16};
    case And:
    case Or:
    case Not:
    case Xor: return {kI16, kU16};
    case ShiftLeft:
    case ShiftRight: return {kI16, kU16, kI32, kU32};
    case Duplicate:
    case Copy: return {kHalf, kBrain, kFloat, kI16, kU16, kI32, kU32};
    default: return {kHalf, kFloat};
  }
}

// Rsqrt and Reciprocal give only an estimate. Its bits are not published, so this keeps nine.
float coarse(float value) {
  return value != value ? value : std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x4000) & ~0x7fffu);
}

// Outside the sizes that its page gives, what a function returns is not valid.
float within(float value, float least = 0, float most = 65504) {
  return std::fabs(value) >= least && std::fabs(value) <= most ? value : NAN;
}

#define EACH(op, result)                                           \
  case op:                                                         \
    for (size_t i = 0; i < count; ++i) {                           \
      [[maybe_unused]] const auto a = as[i], b = bs[i], d = ds[i]; \
      ds[i] = result;                                              \
    }                                                              \
    return

void compute(Op op, Type, float* __restrict ds, const float* as, const float* bs, size_t count, uint64_t index) {
  switch (op) {
    EACH(Add, a + b);
    EACH(Sub, a - b);
    EACH(Mul, a * b);
    EACH(Div, a / b);
    EACH(Max, larger(a, b));
    EACH(Min, smaller(a, b));
    EACH(ClampMax, smaller(a, b));
    EACH(ClampMin, larger(a, b));
    EACH(Abs, std::fabs(a));
    EACH(Exp, std::exp(a));
    EACH(Ln, std::log(a));
    EACH(Log, std::log(a));
    EACH(Sqrt, std::sqrt(a));
    EACH(Rsqrt, coarse(1 / std::sqrt(a)));
    EACH(Reciprocal, coarse(1 / a));
    EACH(Relu, larger(a, 0));
    EACH(LeakyRelu, a < 0 ? a * b : a);
    EACH(AddRelu, larger(a + b, 0));
    EACH(SubRelu, larger(a - b, 0));
    EACH(FusedMulAdd, std::fma(a, d, b));
    EACH(FusedMulAddRelu, larger(std::fma(a, d, b), 0));
    EACH(MulAddDst, std::fma(a, b, d));
    EACH(CreateVecIndex, a + float(index + i));
    EACH(Tanh, std::tanh(a));
    EACH(Sin, std::sin(within(a)));
    EACH(Cos, std::cos(within(a)));
    EACH(Tan, std::tan(within(a)));
    EACH(Asin, std::asin(a));
    EACH(Acos, std::acos(a));
    EACH(Atan, std::atan(a));
    EACH(Sinh, std::sinh(a));
    EACH(Cosh, std::cosh(a));
    EACH(Asinh, std::asinh(within(a)));
    EACH(Acosh, std::acosh(within(a)));
    EACH(Atanh, std::atanh(within(a, 0.001f, 0.99f)));
    EACH(Erf, std::erf(a));
    EACH(Erfc, std::erfc(a));
    EACH(Lgamma, std::lgamma(a));
    EACH(Log2, std::log2(a));
    EACH(Log10, std::log10(a));
    EACH(Floor, std::floor(a));
    EACH(Ceil, std::ceil(a));
    EACH(Round, std::nearbyint(a));
    EACH(Trunc, std::trunc(a));
    EACH(Frac, a - std::trunc(a));
    EACH(Sign, float((a > 0) - (a < 0)));
    EACH(Sigmoid, 1 / (1 + std::exp(-a)));
    EACH(Silu, a / (1 + std::exp(-a)));
    EACH(Gelu, a / (1 + std::exp(-1.5957691f * (a + 0.044715f * a * a * a))));
    EACH(Power, std::pow(a, b));
    EACH(Fmod, std::fmod(a, b));
    default: lacks("this instruction for floating types");
  }
}

int64_t power(uint32_t base, int64_t exponent) {
  if (exponent < 0) return base == 1 ? 1 : base == ~0u ? 1 - 2 * (exponent & 1) : 0;
  uint32_t result = 1;
  for (; exponent; exponent >>= 1, base *= base) result *= exponent & 1 ? base : 1;
  return result;
}

void compute(Op op, Type type, int64_t* __restrict ds, const int64_t* as, const int64_t* bs, size_t count,
             uint64_t index) {
  // A signed shift to the left keeps the sign, and drops the bit below it.
  const int64_t sign = type == kI16 ? INT16_MIN : type == kI32 ? INT32_MIN : 0;
  switch (op) {
    EACH(Add, a + b);
    EACH(Sub, a - b);
    EACH(Mul, a * b);
    EACH(Max, std::max(a, b));
    EACH(Min, std::min(a, b));
    EACH(Relu, std::max(a, 0l));
    EACH(AddRelu, std::max(a + b, 0l));
    EACH(SubRelu, std::max(a - b, 0l));
    EACH(And, a & b);
    EACH(Or, a | b);
    EACH(Xor, a ^ b);
    EACH(Not, ~a);
    EACH(ShiftLeft, (a << b & ~sign) | (a & sign));
    EACH(ShiftRight, a >> b);
    EACH(CreateVecIndex, a + index + i);
    EACH(Power, power(a, b));
    default: lacks("this instruction for integers");
  }
}

#undef EACH

// These work bit by bit, as they serve the masks that comparisons give. A defined 0 settles And, and a 1 settles Or.
void spreadThroughBits(Op op, const uint32_t at[3], size_t size) {
  const uint8_t *a = core->bytes + at[1], *b = core->bytes + at[2];
  const uint8_t *ua = core->undefined + at[1], *ub = core->undefined + at[2];
  uint8_t* result = core->undefined + at[0];
  if (op == Not) return void(memmove(result, ua, size));
  const uint8_t flip = op == Or ? 0xff : 0;
  for (size_t i = 0; i < size; ++i) result[i] = (ua[i] & ub[i]) | (ua[i] & (b[i] ^ flip)) | (ub[i] & (a[i] ^ flip));
}

template <class Wide>
void apply(Op op, const Instruction& instruction, Type type, Type sourceType, Source a, Source b) {
  Wide values[3][kStep];
  const Source sources[3] = {{}, a, b};
  const bool accumulates = op == FusedMulAdd || op == FusedMulAddRelu || op == MulAddDst;
  const uint32_t size = sizeOf(type), sourceSize = sizeOf(sourceType);
  for (const int i : {1, 2}) {
    if (!sources[i].scalar) continue;
    widen(values[i], sources[i].scalar, sourceType, 1);
    std::fill(values[i] + 1, values[i] + kStep, values[i][0]);
  }
  if ((op == ShiftLeft || op == ShiftRight) && (values[2][0] < 0 || values[2][0] > 8 * size)) {
    fault("parameter", "a shift of %s must be by 0 to %u bits", nameOf(type), 8 * size);
  }
  for (const Run& run : instruction.runs) {
    for (uint32_t done = 0; done < run.count; done += kStep) {
      const size_t count = std::min<size_t>(kStep, run.count - done);
      const uint32_t at[3] = {run.at[0] + done * size, run.at[1] + done * sourceSize, run.at[2] + done * sourceSize};
      uint8_t marks[kStep] = {};
      for (const int i : {0, 1, 2}) {
        if (i ? !sources[i].tensor : !accumulates) continue;
        widen(values[i], core->bytes + at[i], i ? sourceType : type, count);
        markUndefined(marks, at[i], i ? sourceSize : size, count);
      }
      if (op == And || op == Or || op == Not) {
        spreadThroughBits(op, at, count * size);
      } else {
        spreadUndefined(at[0], size, marks, count);
      }
      compute(op, type, values[0], values[1], values[2], count, run.index + done);
      narrow(core->bytes + at[0], values[0], type, count);
    }
  }
}

void move(const Instruction& instruction, uint32_t size, Source from) {
  for (const Run& run : instruction.runs) {
    uint8_t *to = core->bytes + run.at[0], *undefined = core->undefined + run.at[0];
    const uint32_t bytes = run.count * size;
    if (from.tensor) {
      memmove(to, core->bytes + run.at[1], bytes);
      memmove(undefined, core->undefined + run.at[1], bytes);
      continue;
    }
    memcpy(to, from.scalar, size);
    for (uint32_t done = size; done < bytes; done *= 2) memcpy(to + done, to, std::min(done, bytes - done));
    memset(undefined, 0, bytes);
  }
}

void run(Op op, const Instruction& instruction, Type type, Source a, Source b) {
  if (op == Duplicate || op == Copy) return move(instruction, sizeOf(type), a);
  (isFloating(type) ? apply<float> : apply<int64_t>)(op, instruction, type, a.tensor ? a.tensor->type : type, a, b);
}

}  // namespace

// The least scratch space that a function of the library works with: some repeats, and more of them for half.
uint32_t leastScratch(Op op, Type type) {
  auto repeats = [&](uint32_t forHalf, uint32_t otherwise) {
    return (type == kHalf ? forHalf : otherwise) * kRepeatBytes;
  };
  switch (op) {
    case Log:
    case Log10:
    case Silu: return 0;
    case Log2:
    case Floor: return repeats(2, 0);
    case Fmod: return repeats(6, 0);
    case Frac: return repeats(4, 0);
    case Acosh:
    case Ceil:
    case Trunc: return repeats(2, 1);
    case Tanh:
    case Sinh:
    case Atanh: return repeats(4, 1);
    case Asin:
    case Acos:
    case Cosh: return repeats(6, 2);
    case Asinh:
    case Sign:
    case Gelu: return repeats(3, 3);
    case Sin:
    case Cos:
    case Erf: return repeats(8, 3);
    case Tan: return repeats(10, 4);
    case Atan: return repeats(12, 5);
    case Power: return repeats(15, type == kI32 ? 8 : 6);
    case Erfc: return repeats(16, 7);
    case Lgamma: return repeats(26, 8);
    default: return kRepeatBytes;
  }
}

void elementWise(const char* name, Op op, const Local& to, Source a, Source b, const Shape& shape) {
  if ((op == And || op == Or) && sizeOf(to.type) == 4 && !isFloating(to.type) && shape.kind == Shape::kCount) {
    warn("type", "%s counts 32-bit operands in 16-bit halves; use ReinterpretCast", name);
    Local halves[3] = {to, *a.tensor, *b.tensor};
    for (Local& each : halves) each.type = kU16;
    return elementWise(name, op, halves[0], {&halves[1]}, {&halves[2]}, shape);
  }
  requireType(name, to.type, typesOf(op));
  if (a.tensor && a.tensor->type != to.type) requireType(name, a.tensor->type, {kHalf});
  const Instruction instruction(name, shape, {&to, a.tensor, b.tensor});
  instruction.checkOverlap();
  run(op, instruction, to.type, a, b);
}

void libraryCall(const char* name, Op op, const Local& to, Source a, Source b, const Local* scratch, int64_t count) {
  requireType(name, to.type, typesOf(op));
  const Instruction instruction(name, {Shape::kCount, count}, {&to, a.tensor, b.tensor});
  if (instruction.runs.empty()) return;
  const uint32_t size = count * sizeOf(to.type);
  for (const Source& source : {a, b}) {
    if (!source.tensor || op == Round || op == Trunc || op == Gelu) continue;
    if (source.tensor->at < to.at + size && to.at < source.tensor->at + size) {
      fault("overlap", "%s may not have its source overlap its destination", name);
    }
  }
  instruction.checkOverlap();
  const uint32_t least = leastScratch(op, to.type);
  const uint64_t room =
      scratch ? scratch->end - std::min<uint64_t>(scratch->at, scratch->end) : kBufferBytes - core->allocated;
  if (room < least) fault("capacity", "%s needs %u bytes of scratch space or more, and has %lu", name, least, room);
  if (scratch && least) {
    const uint32_t at = instruction.use(*scratch, 0, room, true);
    instruction.requireApart(at, room, "scratch space");
    core->forget(at, room);
  }
  run(op, instruction, to.type, a, b);
}

}  // namespace portfarm::ascend
