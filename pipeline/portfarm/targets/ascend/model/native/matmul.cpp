// Matmul on the cube unit, a tile at a time. Where a vector core calls it, that core stands for its cube core too.
#include <algorithm>

#include "memory.h"

namespace portfarm::ascend {
namespace {

using AscendC::TPosition;

constexpr const char* kName = "Matmul";
constexpr int64_t kLongestRow = 65535;

// A matrix as it lies in global memory. In NZ, it is cut into strips of columns, which lie one after another.
struct Layout {
  const void* start;
  Type type;
  int64_t rows, columns;
  int32_t strip = 0;  // None in ND.

  // Calls `function(address, row, column, count)` for each run of a part's elements that lie side by side.
  template <class Function>
  void forEachRun(int64_t top, int64_t left, int32_t height, int32_t width, Function function) const {
    const int32_t step = strip ? strip : width;
    for (int32_t column = 0; column < width; column += step) {
      for (int32_t row = 0; row < height; ++row) {
        const int64_t offset = strip ? (left + column) * rows + (top + row) * strip : (top + row) * columns + left;
        function(static_cast<const char*>(start) + offset * sizeOf(type), row, column, std::min(step, width - column));
      }
    }
  }
};

Matmul& matmulAt(int index) {
  if (index < 0 || index >= int(running().matmuls.size())) {
    fault("matmul", "a Matmul is used before REGIST_MATMUL_OBJ or Init has given it a tiling");
  }
  return core->matmuls[index];
}

Layout layoutOf(const char* name, const MatrixKind& kind, const void* start, int64_t rows, int64_t columns,
                int32_t strip) {
  requireAligned(kName, start, kind.type);
  if (kind.format == CubeFormat::ND_ALIGN) columns = roundedUp(columns, kBlockBytes / sizeOf(kind.type));
  if (kind.format != CubeFormat::NZ) return {start, kind.type, rows, columns};
  if (rows % kFractal || columns % strip) {
    fault("alignment", "%s is %ld x %ld, and in NZ must be padded to %d x %d", name, rows, columns, kFractal, strip);
  }
  return {start, kind.type, rows, columns, strip};
}

// A part of A or B, row after row. Each element counts as read once, when `fresh`; after that it lies in L1.
template <class Wide>
std::vector<Wide> load(const Matmul& it, Operand operand, int64_t top, int64_t left, int32_t height, int32_t width,
                       bool fresh) {
  const TCubeTiling& t = it.tiling;
  const auto [address, transposed] = it.operands[int(operand)];
  const auto& [name, kind, wholeRows, wholeColumns] = operand == Operand::kA ? std::tuple("A", it.kind.a, t.M, t.Ka)
                                                      : operand == Operand::kB
                                                          ? std::tuple("B", it.kind.b, t.Kb, t.N)
                                                          : std::tuple("the bias", it.kind.bias, 1, INT32_MAX);
  if (!address) fault("matmul", "Matmul has not been given %s", name);
  const int32_t pitch = width;
  if (transposed) std::swap(top, left), std::swap(height, width);
  const Layout layout = layoutOf(name, kind, address, transposed ? wholeColumns : wholeRows,
                                 transposed ? wholeRows : wholeColumns, kBlockBytes / sizeOf(kind.type));
  if (layout.strip ? top + height > layout.rows : left + width > layout.columns) {
    fault("parameter", "a core's share of %s is larger than the original shape, %ld x %ld", name, layout.rows,
          layout.columns);
  }
  if (operand != Operand::kBias && kind.format == CubeFormat::ND && layout.columns > kLongestRow && !it.kind.longRows) {
    fault("parameter", "the rows of %s are %ld elements apart, and beyond 65535 Matmul's config needs intrinsicsCheck",
          name, layout.columns);
  }
  std::vector<Wide> part(size_t(height) * width), run(width);
  layout.forEachRun(top, left, height, width, [&](const void* from, size_t row, size_t column, int32_t count) {
    const uint64_t size = uint64_t(count) * sizeOf(kind.type);
    const Place place = locateGlobal(kName, from, size, false);
    if (fresh) {
      useGlobal(kName, it.kind.served ? kCube : kCopyIn, place, size, nullptr);
      if (!place.isDefined(size)) fault("uninitialised", "Matmul reads a part of %s that nothing wrote", name);
      core->work.bytesRead += size;
    }
    widen(transposed ? run.data() : &part[row * pitch + column], place.bytes(), kind.type, count);
    for (int32_t i = 0; transposed && i < count; ++i) part[(column + i) * pitch + row] = run[i];
  });
  return part;
}

// The unit adds a fractal's products together, and then their sum to L0C.
template <class Wide>
void multiply(const Matmul& it, std::vector<Wide>& sums, bool accumulates) {
  const size_t depth = it.tiling.singleCoreK, width = it.width, step = kBlockBytes / sizeOf(it.kind.a.type);
  const std::vector<Wide> a = load<Wide>(it, Operand::kA, it.top, 0, it.height, depth, !it.left);
  const std::vector<Wide> b = load<Wide>(it, Operand::kB, 0, it.left, depth, width, !it.top);
  if (accumulates && sums.size() != it.height * width) fault("matmul", "Iterate has no tile of its shape to add to");
  if (!accumulates) {
    const bool biased = it.operands[int(Operand::kBias)].address;
    const auto row = biased ? load<Wide>(it, Operand::kBias, 0, it.left, 1, width, !it.top) : std::vector<Wide>(width);
    sums.clear();
    for (int32_t i = 0; i < it.height; ++i) sums.insert(sums.end(), row.begin(), row.end());
  }
  std::vector<Wide> partial(width);
  for (size_t first = 0; first < depth; first += step) {
    for (int32_t row = 0; row < it.height; ++row) {
      for (size_t k = first; k < std::min(depth, first + step); ++k) {
        const Wide factor = a[row * depth + k];
        for (size_t column = 0; column < width; ++column) partial[column] += factor * b[k * width + column];
      }
      for (size_t column = 0; column < width; ++column) sums[row * width + column] += std::exchange(partial[column], 0);
    }
  }
  core->work.cubeOperations += stepsOf(it.height, kFractal) * stepsOf(width, kFractal) * stepsOf(depth, step);
}

// A vector core's request travels on MTE3, behind what that pipe has written.
void issue(const Matmul& it, Pipe onCubeCore) {
  const Pipe earlier = it.kind.served ? kCopyOut : kCopyIn, pipe = it.kind.served ? kCube : onCubeCore;
  core->issue(pipe);
  if (pipe == kCube) core->follow(pipe, earlier);
}

std::vector<uint8_t> resultOf(const Matmul& it) {
  if (!it.height) fault("matmul", "GetTensorC is called with no Iterate before it");
  const size_t count = size_t(it.height) * it.width;
  std::vector<uint8_t> bytes(count * sizeOf(it.kind.c.type));
  if (it.kind.a.type == kI8) {
    narrow(bytes.data(), it.wholeSums.data(), it.kind.c.type, count);
  } else {
    narrow(bytes.data(), it.sums.data(), it.kind.c.type, count);
  }
  return bytes;
}

}  // namespace

bool callsMatmul(bool served, const void* workspace) {
  if (!launch.cubes) fault("matmul", "the kernel's type gives it no cube core");
  if (!served) return running().cube;
  if (!launch.vectors) fault("matmul", "Matmul waits for vector cores that the kernel lacks; define ASCENDC_CUBE_ONLY");
  if (!workspace) fault("matmul", "Matmul needs the system's workspace: __kfc_workspace__, or HAVE_WORKSPACE");
  locateGlobal("Matmul's use of the system's workspace", workspace, kSystemWorkspaceBytes, true);
  return !running().cube;
}

int openMatmul(const MatmulKind& kind, const TCubeTiling* given) {
  if (running().cube == kind.served) fault("matmul", "this kind of core cannot call this Matmul");
  if (!given) lacks("Matmul with a constant tiling");
  Matmul it{kind, {}};
  memcpy(&it.tiling, portfarm_ascend_access(const_cast<TCubeTiling*>(given), sizeof *given, false), sizeof *given);
  if (const std::string why = checkTypes(kind, it.tiling.isBias); !why.empty()) fault("type", "%s", why.c_str());
  if (const std::string why = checkTiling(kind, it.tiling); !why.empty()) fault("matmul", "%s", why.c_str());
  if (const std::string why = checkRoom(kind, it.tiling); !why.empty()) fault("capacity", "%s", why.c_str());
  if (kind.c.type == kI8 || (kind.a.type == kI8 && kind.c.type != kI32)) lacks("Matmul that quantises its result");
  if (kind.a.position != TPosition::GM || kind.b.position != TPosition::GM) lacks("Matmul of a local tensor");
  auto takes = [](const MatrixKind& matrix, CubeFormat third) {
    return matrix.format == CubeFormat::ND || matrix.format == CubeFormat::NZ || matrix.format == third;
  };
  if (!takes(kind.a, CubeFormat::VECTOR) || !takes(kind.b, CubeFormat::ND) || !takes(kind.c, CubeFormat::ND_ALIGN)) {
    fault("matmul", "Matmul takes ND and NZ, with VECTOR for A and ND_ALIGN for C");
  }
  it.kind.bias.format = CubeFormat::ND;
  core->matmuls.push_back(it);
  return core->matmuls.size() - 1;
}

void setPitches(int matmul, int32_t m, int32_t n, int32_t ka, int32_t kb, int32_t ofResult) {
  Matmul& it = matmulAt(matmul);
  if (std::min({m, n, ka, kb}) < 1 || ofResult < 0) fault("parameter", "SetOrgShape takes positive sizes");
  it.tiling.M = m, it.tiling.N = n, it.tiling.Ka = ka, it.tiling.Kb = kb, it.resultPitch = ofResult;
}

void setExtent(int matmul, Extent extent) {
  TCubeTiling& t = matmulAt(matmul).tiling;
  for (auto [side, value] :
       {std::pair{&t.singleCoreM, extent.m}, {&t.singleCoreN, extent.n}, {&t.singleCoreK, extent.k}}) {
    if (value < 1 && value != -1) fault("parameter", "a core's share of a Matmul cannot have a side of %d", value);
    if (value != -1) *side = value;
  }
}

void setOperand(int matmul, Operand operand, const void* address, bool transposed) {
  Matmul& it = matmulAt(matmul);
  if (transposed && !(operand == Operand::kA ? it.kind.a : it.kind.b).mayTranspose) {
    fault("matmul", "a matrix may be transposed only if its MatmulType says so");
  }
  if (operand == Operand::kBias && !it.tiling.isBias) fault("matmul", "SetBias needs a tiling made with EnableBias");
  it.operands[int(operand)] = {address, transposed};
  it.tiles = 0;
}

void dropBias(int matmul) { matmulAt(matmul).operands[int(Operand::kBias)] = {}; }

bool nextTile(int matmul, bool accumulates) {
  Matmul& it = matmulAt(matmul);
  const TCubeTiling& t = it.tiling;
  const int64_t down = stepsOf(t.singleCoreM, t.baseM), across = stepsOf(t.singleCoreN, t.baseN);
  if (accumulates && down * across > 1) fault("matmul", "Iterate adds to L0C only if a core's share is one tile");
  if (it.kind.a.format == CubeFormat::VECTOR && t.singleCoreM > 1) fault("matmul", "a VECTOR has one row");
  if (it.tiles >= down * across) return false;
  it.top = (t.iterateOrder ? it.tiles / across : it.tiles % down) * t.baseM;
  it.left = (t.iterateOrder ? it.tiles % across : it.tiles / down) * t.baseN;
  it.height = std::min(t.baseM, t.singleCoreM - it.top);
  it.width = std::min(t.baseN, t.singleCoreN - it.left);
  it.tiles += 1;
  issue(it, kCopyIn);
  it.kind.a.type == kI8 ? multiply(it, it.wholeSums, accumulates) : multiply(it, it.sums, accumulates);
  return true;
}

void storeTile(int matmul, void* to, uint8_t atomic, bool packed, bool waits) {
  const Matmul& it = matmulAt(matmul);
  if (atomic > int(Atomic::kMin)) fault("parameter", "Matmul's choice of atomics is from 0 to 3, not %d", atomic);
  const std::vector<uint8_t> bytes = resultOf(it);
  const Layout layout =
      packed ? layoutOf("a tile", it.kind.c, to, roundedUp(it.height, kFractal), it.width, kFractal)
             : layoutOf("C", it.kind.c, to, it.tiling.M, it.resultPitch ? it.resultPitch : it.tiling.N, kFractal);
  const uint32_t size = sizeOf(layout.type);
  issue(it, kCube);
  layout.forEachRun(packed ? 0 : it.top, packed ? 0 : it.left, it.height, it.width,
                    [&](const void* address, size_t row, size_t column, uint64_t count) {
                      storeGlobal(kName, kCube, locateGlobal(kName, address, count * size, true),
                                  &bytes[(row * it.width + column) * size], count * size, Atomic(atomic), layout.type);
                    });
  if (waits) awaitMatmul(matmul);
}

// The tile passes through the workspace, from which MTE2 fetches it. The vector pipe then waits for that.
void storeTile(int matmul, const Local& to, uint8_t atomic, bool packed) {
  const Matmul& it = matmulAt(matmul);
  if (!it.kind.served) fault("matmul", "a cube core has no path to the unified buffer");
  if (atomic) fault("parameter", "Matmul has atomics only for global memory");
  if (!packed || it.kind.c.format != CubeFormat::ND)
    lacks("a local tile of Matmul that is not ND and written in sequence");
  const std::vector<uint8_t> bytes = resultOf(it);
  awaitMatmul(matmul);
  core->issue(kCopyIn);
  const uint32_t at = core->locate("GetTensorC", to, 0, bytes.size()), room = to.end - at;
  core->use("GetTensorC", kCopyIn, true, at, room);
  core->forget(at, room);
  memcpy(core->bytes + at, bytes.data(), bytes.size());
  memset(core->undefined + at, 0, bytes.size());
  core->follow(kVector, kCopyIn);
  core->work.bytesWritten += bytes.size();
  core->work.bytesRead += bytes.size();
}

void storeAllTiles(int matmul, void* to, uint8_t atomic, bool packed, bool waits) {
  if (packed) lacks("IterateAll written in sequence");
  while (nextTile(matmul, false)) storeTile(matmul, to, atomic, false, waits);
}

void awaitMatmul(int matmul) {
  if (matmulAt(matmul).kind.served) core->follow(kScalar, kCube);
}

void endMatmul(int matmul) { matmulAt(matmul); }

}  // namespace portfarm::ascend
