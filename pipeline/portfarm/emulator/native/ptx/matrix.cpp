// The tensor cores' instructions for one warp: wmma, dense mma, and the moves of 8 by 8 matrices.
#include "ptx/floats.h"

namespace portfarm::ptx {
namespace {

struct Shape {
  unsigned m, n, k;

  // The card multiplies such a shape's factors the other way round, and so holds the sum transposed.
  bool isWide() const { return n > m; }
};

Shape takeShape(Step& step) {
  StringRef text = step.takePrefixed("m").value_or("");
  Shape shape;
  if (text.consumeInteger(10, shape.m) || !text.consume_front("n") || text.consumeInteger(10, shape.n) ||
      !text.consume_front("k") || text.consumeInteger(10, shape.k)) {
    throw Unknown{};
  }
  return shape;
}

// One operand of a product, in the registers of a list.
struct Matrix {
  enum Role { kLeft, kRight, kSum };

  Matrix(Step& step, size_t index, Role role, Shape shape, Format format)
      : step(step),
        registers(step.members(index)),
        format(format),
        perRegister(std::max(1u, 32 / format.bits)),
        transposed(role == kRight || (role == kSum && shape.isWide())),
        fragment(fragmentOf(role, shape)) {
    const unsigned size = fragment.rows * fragment.columns;
    if (format.bits == 1 || fragment.columns < 4 * fragment.run || 32 * perRegister * registers.size() < size)
      throw Unknown{};
  }

  Fragment fragmentOf(Role role, Shape shape) const {
    const unsigned rows = transposed ? shape.n : shape.m;
    const unsigned band = role == kRight && !shape.isWide() ? 8 : std::min(rows, 16u);
    if (role == kSum) return {rows, transposed ? shape.m : shape.n, 2, band};
    return {rows, shape.k, perRegister, band};
  }

  unsigned elements() const { return perRegister * registers.size(); }

  Values get() const {
    Values found;
    for (const Operand& each : registers)
      append_range(found, step.split(step.get(each, kU32.resized(perRegister * format.bits)), perRegister));
    return found;
  }

  void set(ArrayRef<Value*> values) const {
    for (auto [at, each] : enumerate(registers)) step.set(each, step.join(values.slice(at * perRegister, perRegister)));
  }

  // The row and column of one of this lane's elements.
  Values place(unsigned element) const {
    const auto [row, column] = fragment.place(0, element);
    Value* lane = step.builtin("laneid", step.getInt32Ty());
    return {
        step.CreateAdd(step.CreateLShr(lane, 2), step.getInt32(row)),
        step.CreateAdd(step.CreateMul(step.CreateAnd(lane, 3), step.getInt32(fragment.run)), step.getInt32(column))};
  }

  // A double holds every element exactly.
  Value* asDouble(Value* element) const {
    if (format.isFloat()) return step.CreateFPExt(widen(step, element, format), step.getDoubleTy());
    return step.CreateSIToFP(step.CreateIntCast(element, step.getInt64Ty(), format.isSigned()), step.getDoubleTy());
  }

  // Puts this lane's elements in the warp's copy, by rows.
  void share(Value* copy) const {
    const Values values = get();
    for (unsigned element = 0; element < fragment.rows * fragment.columns / 32; ++element) {
      const Values at = place(element);
      Value* index = step.CreateAdd(step.CreateMul(at[0], step.getInt32(fragment.columns)), at[1]);
      step.builtin("matrix_put", nullptr, {copy, index, asDouble(values[element])});
    }
  }

  Step& step;
  const ArrayRef<Operand> registers;
  const Format format;
  const unsigned perRegister;
  const bool transposed;  // Whether the fragment's rows are the matrix's columns.
  const Fragment fragment;
};

void meet(Step& step) { step.builtin("ballot", step.getInt32Ty(), {step.getFalse(), step.getInt32(-1)}); }

// Floats are summed in double, where the card keeps fewer bits and truncates.
void emitProduct(Step& step) {
  const Shape shape = takeShape(step);
  if (step.is("mma") && (step.require({"col", "row"}) != 1 || !step.take("col"))) throw Unknown{};
  while (step.choose({"row", "col"}) >= 0) {
  }
  const Format result = step.format(), second = step.format();
  const bool namesFactors = step.lastFormat().has_value();
  const Format left = namesFactors ? second : kF16, right = namesFactors ? step.format() : kF16;
  const Matrix d(step, 0, Matrix::kSum, shape, result),
      c(step, 3, Matrix::kSum, shape, namesFactors ? step.format() : second);
  const Finish finish(step);
  if (finish.rounding.value_or(kNearest) != kNearest) throw Unknown{};

  Value *a = step.getInt32(0), *b = step.getInt32(1);
  meet(step);
  Matrix(step, 1, Matrix::kLeft, shape, left).share(a);
  Matrix(step, 2, Matrix::kRight, shape, right).share(b);
  meet(step);
  Values sums = c.get();
  for (auto [element, sum] : enumerate(sums)) {
    const Values at = d.place(element);
    sum = step.builtin("matrix_dot", step.getDoubleTy(),
                       {at[d.transposed], at[!d.transposed], step.getInt32(shape.k), c.asDouble(sum)});
    if (result.isFloat()) {
      sum = narrow(step, sum, result, finish);
    } else {
      sum = step.CreateFPToSI(sum, step.getInt64Ty());
      sum = step.CreateTrunc(finish.staysFinite ? step.clamp(sum, result) : sum, step.getInt32Ty());
    }
  }
  d.set(sums);
}

void emitTransfer(Step& step, bool loads) {
  const auto role = Matrix::Role(std::min(step.require({"a", "b", "c", "d"}), 2));
  const bool columnMajor = step.require({"row", "col"});
  const Shape shape = takeShape(step);
  const Matrix matrix(step, !loads, role, shape, step.format());
  if (matrix.format.bits < 8) throw Unknown{};
  const bool byColumns = columnMajor != matrix.transposed;
  Value* start = step.address(loads, step.space());
  Value* stride =
      step.count() > 2 ? step.get(2, kU32) : step.getInt32(byColumns ? matrix.fragment.rows : matrix.fragment.columns);
  Type* type = step.getIntNTy(matrix.format.bits);
  Values values = loads ? Values(matrix.elements()) : matrix.get();
  meet(step);
  for (auto [element, value] : enumerate(values)) {
    const Values at = matrix.place(element);
    Value* address = step.CreateGEP(type, start, step.CreateAdd(step.CreateMul(at[byColumns], stride), at[!byColumns]));
    loads ? void(value = step.CreateLoad(type, address)) : void(step.CreateStore(value, address));
  }
  meet(step);
  if (loads) matrix.set(values);
}

Value* fromLane(Step& step, Value* word, Value* lane) {
  const Values arguments{step.getInt32(kByIndex), word, lane, step.getInt32(31), step.getInt32(-1)};
  return step.CreateTrunc(step.builtin("shuffle", step.getInt64Ty(), arguments), step.getInt32Ty());
}

Value* transposed(Step& step, Value* word) { return step.builtin("matrix_transpose", step.getInt32Ty(), {word}); }

// Each of 8 lanes gives the address of a row, and each of 4 takes a word of it.
void emitRows(Step& step, bool loads) {
  step.ignore({"x1", "x2", "x4"});
  const bool transposes = step.take("trans");
  Value* row = step.CreatePtrToInt(step.address(loads, step.space()), step.getInt32Ty());
  Value* lane = step.builtin("laneid", step.getInt32Ty());
  for (auto [number, reg] : enumerate(step.members(!loads))) {
    Value* start = fromLane(step, row, step.CreateAdd(step.CreateLShr(lane, 2), step.getInt32(8 * number)));
    Value* address = step.CreateGEP(step.getInt32Ty(), step.pointer(start, kShared), step.CreateAnd(lane, 3));
    Value* word = loads ? step.CreateLoad(step.getInt32Ty(), address) : step.get(reg, kU32);
    if (transposes) word = transposed(step, word);
    loads ? step.set(reg, word) : void(step.CreateStore(word, address));
  }
  meet(step);
}

}  // namespace

bool emitMatrix(Step& step) {
  if (!step.isOneOf({"wmma", "mma", "ldmatrix", "stmatrix", "movmatrix"})) return false;
  step.ignore({"sync", "aligned"});
  if (step.is("mma") || step.take("mma")) {
    emitProduct(step);
  } else if (step.is("wmma")) {
    emitTransfer(step, step.require({"store", "load"}));
  } else if (!step.take("m8n8") || !step.take("b16")) {
    return false;
  } else if (step.is("movmatrix") && step.take("trans")) {
    step.set(0, transposed(step, step.get(1, kU32)));
  } else {
    emitRows(step, step.is("ldmatrix"));
  }
  return true;
}

}  // namespace portfarm::ptx
