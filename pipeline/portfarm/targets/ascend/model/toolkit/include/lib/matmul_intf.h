// Matmul, the cube unit's high-level interface.
#pragma once

#include "kernel_operator.h"
#include "portfarm/cube_calls.h"

#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))

enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };

// CANN's has many more settings.
struct MatmulConfig {
  bool intrinsicsCheck = false, isNBatch = false, enableMixDualMaster = false;
  bool enVecND2NZ = false, enUnitFlag = false, enableKdimReorderLoad = false;  // These change only the speed.
  uint32_t doMTE2Preload = 0;
};

constexpr MatmulConfig GetNormalConfig(bool longRows = false, bool batches = false) { return {longRows, batches}; }
// What has no name changes only the speed, or serves quantisation.
constexpr MatmulConfig GetMDLConfig(bool longRows = false, bool batches = false, uint32_t = 0, bool = false,
                                    bool = false, bool = false, bool = false, bool = true, bool = true, bool = false,
                                    bool dualMaster = false, bool = false) {
  return {longRows, batches, dualMaster};
}
constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig();

namespace AscendC {

template <TPosition position, CubeFormat layoutInMemory, class Element, bool mayTranspose = false,
          LayoutMode batches = LayoutMode::NONE, bool shared = false>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = position;
  static constexpr CubeFormat format = layoutInMemory;
  static constexpr bool isTrans = mayTranspose, ibShare = shared;
  static constexpr LayoutMode layout = batches;
};

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM, bool served = false>
class MatmulImpl {
  using Result = typename C::T;

  template <class Matrix>
  static model::MatrixKind kindOf() {
    if (Matrix::layout != LayoutMode::NONE || config.isNBatch) model::lacks("Matmul over batches");
    if (config.enableMixDualMaster) model::lacks("Matmul with two masters");
    if (Matrix::ibShare) model::lacks("matrices that two vector cores share");
    return {Matrix::pos, Matrix::format, model::typeOf<typename Matrix::T>(), Matrix::isTrans};
  }

 public:
  void Init(const TCubeTiling* tiling, TPipe* = nullptr) {
    id_ = model::openMatmul({kindOf<A>(), kindOf<B>(), kindOf<C>(), kindOf<Bias>(), served, config.intrinsicsCheck},
                            tiling);
  }
  void SetSubBlockIdx(uint8_t) {}
  void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  void SetOrgShape(int m, int n, int ka, int kb, int ofResult = 0) { model::setPitches(id_, m, n, ka, kb, ofResult); }
  void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1) { model::setExtent(id_, {m, n, k}); }
  void SetTensorA(const GlobalTensor<typename A::T>& a, bool transposed = false) {
    model::setOperand(id_, model::Operand::kA, a.GetPhyAddr(), transposed);
  }
  void SetTensorB(const GlobalTensor<typename B::T>& b, bool transposed = false) {
    model::setOperand(id_, model::Operand::kB, b.GetPhyAddr(), transposed);
  }
  void SetBias(const GlobalTensor<typename Bias::T>& bias) {
    model::setOperand(id_, model::Operand::kBias, bias.GetPhyAddr(), false);
  }
  void SetTensorA(const LocalTensor<typename A::T>&, bool = false) { model::lacks("Matmul of a local tensor"); }
  void SetTensorB(const LocalTensor<typename B::T>&, bool = false) { model::lacks("Matmul of a local tensor"); }
  void DisableBias() { model::dropBias(id_); }
  void ClearBias() { DisableBias(); }
  void SetHF32(bool shortFloats = false, int32_t = 0) {
    if (shortFloats) model::lacks("Matmul in HF32");
  }

  template <bool waits = true>
  bool Iterate(bool accumulates = false) {
    if (!waits && served) model::lacks("Matmul's asynchronous Iterate");
    return model::nextTile(id_, accumulates);
  }
  template <bool waits = true>
  void GetTensorC(const GlobalTensor<Result>& to, uint8_t atomic = 0, bool packed = false) {
    model::storeTile(id_, to.GetPhyAddr(), atomic, packed, waits);
  }
  template <bool = true>
  void GetTensorC(const LocalTensor<Result>& to, uint8_t atomic = 0, bool packed = false) {
    model::storeTile(id_, to.view, atomic, packed);
  }
  template <bool waits = true>
  void IterateAll(const GlobalTensor<Result>& to, uint8_t atomic = 0, bool packed = false, bool /*awaited*/ = false) {
    model::storeAllTiles(id_, to.GetPhyAddr(), atomic, packed, waits);
  }
  template <bool = true>
  void IterateAll(const LocalTensor<Result>&, uint8_t = 0) {
    model::lacks("IterateAll into a local tensor");
  }
  void WaitIterateAll() { model::awaitMatmul(id_); }
  void End() { model::endMatmul(id_); }

 private:
  int id_ = -1;
};

#ifdef ASCENDC_CUBE_ONLY
#define PORTFARM_SERVED false
#else
#define PORTFARM_SERVED true
#endif

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM>
using Matmul = MatmulImpl<A, B, C, Bias, config, PORTFARM_SERVED>;

}  // namespace AscendC

namespace matmul = AscendC;

namespace portfarm::ascend {
inline void initMatmuls(AscendC::TPipe*) {}
template <class Untiled>
void initMatmuls(AscendC::TPipe*, Untiled&) {}
template <class Object, class Tiling, class... Rest>
void initMatmuls(AscendC::TPipe* pipe, Object& object, Tiling* tiling, Rest&&... rest) {
  object.Init(tiling, pipe);
  initMatmuls(pipe, rest...);
}
}  // namespace portfarm::ascend

#pragma clang attribute pop

#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                                  \
  portfarm_ascend_type(PORTFARM_SERVED ? KERNEL_TYPE_MIX_AIC_1_2 : KERNEL_TYPE_AIC_ONLY, false); \
  if (!::portfarm::ascend::callsMatmul(PORTFARM_SERVED, workspace)) return;                      \
  ::portfarm::ascend::initMatmuls(pipe, __VA_ARGS__)
