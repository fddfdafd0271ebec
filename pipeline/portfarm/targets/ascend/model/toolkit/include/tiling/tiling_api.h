// The host's choice of a Matmul's tiling. What the model chooses is valid, but need not be what CANN would choose.
#pragma once

// Programs rely on this, which comes with CANN's header.
#include <iostream>

#include "tiling/platform/platform_ascendc.h"
#include "tiling/scratch_sizes.h"

namespace optiling {
class TCubeTiling {
 public:
#define PORTFARM_FIELD(name)                         \
  int32_t get_##name() const { return fields.name; } \
  void set_##name(int32_t value) { fields.name = value; }
  PORTFARM_TILING_FIELDS(PORTFARM_FIELD)
#undef PORTFARM_FIELD
  size_t GetDataSize() const { return sizeof fields; }
  void SaveToBuffer(void* to, size_t room) const {
    if (room >= sizeof fields) __builtin_memcpy(to, &fields, sizeof fields);
  }

  AscendC::tiling::TCubeTiling fields;
};
}  // namespace optiling

namespace matmul_tiling {

namespace model = ::portfarm::ascend;

enum class TPosition { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC };
enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class DataType { DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_BF16 = 27, DT_BFLOAT16 = 33 };
enum class MatrixTraverse { NOSET, FIRSTM, FIRSTN };

class MatmulApiTiling {
 public:
  MatmulApiTiling() {}
  explicit MatmulApiTiling(const platform_ascendc::PlatformAscendC&) {}

  int32_t SetAType(TPosition at, CubeFormat format, DataType type, bool transposed = false) {
    return set(request_.kind.a, kindOf(at, format, type, transposed));
  }
  int32_t SetBType(TPosition at, CubeFormat format, DataType type, bool transposed = false) {
    return set(request_.kind.b, kindOf(at, format, type, transposed));
  }
  int32_t SetCType(TPosition at, CubeFormat format, DataType type) {
    return set(request_.kind.c, kindOf(at, format, type, false));
  }
  int32_t SetBiasType(TPosition at, CubeFormat format, DataType type) {
    return set(request_.kind.bias, kindOf(at, format, type, false));
  }
  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return set(request_.shape, {m, n, k}); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    return set(request_.wholeM, m) | set(request_.wholeN, n) | set(request_.wholeKa, ka) | set(request_.wholeKb, kb);
  }
  int32_t EnableBias(bool bias = false) { return set(request_.bias, bias); }
  int32_t SetBias(bool bias = false) { return EnableBias(bias); }
  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return set(request_.base, {m, n, k}); }
  int32_t SetSplitRange(int32_t mostM = -1, int32_t mostN = -1, int32_t mostK = -1, int32_t leastM = -1,
                        int32_t leastN = -1, int32_t leastK = -1) {
    return set(request_.mostBase, {mostM, mostN, mostK}) | set(request_.leastBase, {leastM, leastN, leastK});
  }
  int32_t SetTraverse(MatrixTraverse order) { return set(request_.acrossFirst, order == MatrixTraverse::FIRSTN); }
  int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t unified = -1, int32_t /*biasTable*/ = -1) {
    if (l1 != -1) request_.l1Bytes = l1;
    if (l0c != -1) request_.l0cBytes = l0c;
    if (unified != -1) request_.unifiedBytes = unified;
    return 0;
  }

  int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) {
    if (!model::chooseTiling(request_, chosen_)) return -1;
    return set(tiling, chosen_);
  }
  int64_t GetTiling(optiling::TCubeTiling& tiling) { return GetTiling(tiling.fields); }
  int32_t GetBaseM() const { return chosen_.baseM; }
  int32_t GetBaseN() const { return chosen_.baseN; }
  int32_t GetBaseK() const { return chosen_.baseK; }

 protected:
  template <class T>
  static int32_t set(T& field, const T& value) {
    field = value;
    return 0;
  }

  model::TilingRequest request_;
  AscendC::tiling::TCubeTiling chosen_;

 private:
  static model::MatrixKind kindOf(TPosition at, CubeFormat format, DataType type, bool transposed) {
    const model::Type types[] = {model::Type::kFloat, model::Type::kHalf, model::Type::kI8, model::Type::kI32};
    return {AscendC::TPosition(at), ::CubeFormat(format),
            type >= DataType::DT_BF16 ? model::Type::kBrain : types[int(type)], transposed};
  }
};

class MultiCoreMatmulTiling : public MatmulApiTiling {
 public:
  using MatmulApiTiling::MatmulApiTiling;

  int32_t SetDim(int32_t cores) { return set(request_.cores, cores); }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return set(request_.single, {m, n, k}); }
  int32_t SetSingleRange(int32_t mostM = -1, int32_t mostN = -1, int32_t mostK = -1, int32_t leastM = -1,
                         int32_t leastN = -1, int32_t leastK = -1) {
    return set(request_.mostSingle, {mostM, mostN, mostK}) | set(request_.leastSingle, {leastM, leastN, leastK});
  }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return set(request_.alignment, {m, n, k}); }
  void EnableMultiCoreSplitK(bool splits) { request_.splitsK = splits; }
  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) {
    return set(m, chosen_.singleCoreM) | set(n, chosen_.singleCoreN) | set(k, chosen_.singleCoreK);
  }
};

}  // namespace matmul_tiling
