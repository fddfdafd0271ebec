// Copies between global memory and the unified buffer.
#pragma once

namespace AscendC {

// Lengths and strides count blocks of 32 bytes. For DataCopyPad, they count as those of DataCopyExtParams.
struct DataCopyParams {
  DataCopyParams() {}
  DataCopyParams(uint16_t blocks, uint16_t length, uint16_t sourceGap, uint16_t destinationGap)
      : blockCount(blocks), blockLen(length), srcStride(sourceGap), dstStride(destinationGap) {}
  uint16_t blockCount = 1, blockLen = 0;
  union {
    uint16_t srcStride = 0, srcGap;
  };
  union {
    uint16_t dstStride = 0, dstGap;
  };
};

// The length counts bytes. A stride counts bytes in global memory, and blocks of 32 in the unified buffer.
struct DataCopyExtParams {
  DataCopyExtParams() {}
  DataCopyExtParams(uint16_t blocks, uint32_t length, uint32_t sourceGap, uint32_t destinationGap, uint32_t reserved)
      : blockCount(blocks), blockLen(length), srcStride(sourceGap), dstStride(destinationGap), rsv(reserved) {}
  uint16_t blockCount = 1;
  uint32_t blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() {}
  DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
      : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}
  bool isPad = false;
  uint8_t leftPadding = 0, rightPadding = 0;
  T paddingValue{};
};

struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

template <class T>
void DataCopy(const LocalTensor<T>& to, const GlobalTensor<T>& from, uint32_t count) {
  model::copyIn(to.view, from.GetPhyAddr(), {1, model::roundedDown(count * sizeof(T)), 0, 0});
}
template <class T>
void DataCopy(const GlobalTensor<T>& to, const LocalTensor<T>& from, uint32_t count) {
  model::copyOut(to.GetPhyAddr(), from.view, {1, model::roundedDown(count * sizeof(T)), 0, 0});
}
template <class T>
void DataCopy(const LocalTensor<T>& to, const LocalTensor<T>& from, uint32_t count) {
  model::copyWithin(to.view, from.view, 1, model::roundedDown(count * sizeof(T)), 0, 0);
}
template <class T>
void DataCopy(const LocalTensor<T>& to, const GlobalTensor<T>& from, const DataCopyParams& p) {
  model::copyIn(to.view, from.GetPhyAddr(), {p.blockCount, p.blockLen * 32u, p.srcStride * 32u, p.dstStride * 32u});
}
template <class T>
void DataCopy(const GlobalTensor<T>& to, const LocalTensor<T>& from, const DataCopyParams& p) {
  model::copyOut(to.GetPhyAddr(), from.view, {p.blockCount, p.blockLen * 32u, p.dstStride * 32u, p.srcStride * 32u});
}
template <class T>
void DataCopy(const LocalTensor<T>& to, const LocalTensor<T>& from, const DataCopyParams& p) {
  model::copyWithin(to.view, from.view, p.blockCount, p.blockLen * 32u, p.srcStride * 32u, p.dstStride * 32u);
}

#define PORTFARM_PADDED_COPIES(Params, Padding)                                                                  \
  template <class T>                                                                                             \
  void DataCopyPad(const LocalTensor<T>& to, const GlobalTensor<T>& from, const Params& p, const Padding& pad) { \
    model::copyIn(to.view, from.GetPhyAddr(),                                                                    \
                  {p.blockCount, p.blockLen, p.srcStride, p.dstStride * 32ul, pad.leftPadding, pad.rightPadding, \
                   pad.isPad ? &pad.paddingValue : nullptr, true});                                              \
  }                                                                                                              \
  template <class T>                                                                                             \
  void DataCopyPad(const GlobalTensor<T>& to, const LocalTensor<T>& from, const Params& p) {                     \
    model::copyOut(to.GetPhyAddr(), from.view,                                                                   \
                   {p.blockCount, p.blockLen, p.dstStride, p.srcStride * 32ul, 0, 0, nullptr, true});            \
  }
PORTFARM_PADDED_COPIES(DataCopyExtParams, DataCopyPadExtParams<T>)
PORTFARM_PADDED_COPIES(DataCopyParams, DataCopyPadParams)
#undef PORTFARM_PADDED_COPIES

template <class T>
void SetPadValue(T value) {
  model::setPadding(&value, sizeof value);
}

template <class T>
void SetAtomicAdd() {
  model::setAtomic(model::Atomic::kAdd, model::typeOf<T>());
}
template <class T>
void SetAtomicMax() {
  model::setAtomic(model::Atomic::kMax, model::typeOf<T>());
}
template <class T>
void SetAtomicMin() {
  model::setAtomic(model::Atomic::kMin, model::typeOf<T>());
}
inline void SetAtomicNone() { model::setAtomic(model::Atomic::kNone, model::Type::kFloat); }
inline void DisableDmaAtomic() { SetAtomicNone(); }

}  // namespace AscendC
