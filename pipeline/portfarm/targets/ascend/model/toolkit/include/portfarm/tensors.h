// Views of global memory and of the unified buffer.
#pragma once

#define GM_ADDR __gm__ uint8_t*

namespace portfarm::ascend {

template <class T>
constexpr Type typeOf() {
  if (std::is_same_v<T, half>) return Type::kHalf;
  if (std::is_same_v<T, bfloat16_t>) return Type::kBrain;
  if (std::is_same_v<T, float>) return Type::kFloat;
  if (std::is_same_v<T, double>) return Type::kDouble;
  if (!std::is_integral_v<T>) return Type::kOther;
  return Type(int(Type::kI8) + 2 * __builtin_ctz(sizeof(T)) + std::is_unsigned_v<T>);
}

template <class T>
T load(const T* address) {
  T value;
  __builtin_memcpy(&value, scalarAccess(address, sizeof(T), false), sizeof(T));
  return value;
}

template <class T>
void store(T* address, T value) {
  __builtin_memcpy(scalarAccess(address, sizeof(T), true), &value, sizeof(T));
}

}  // namespace portfarm::ascend

namespace AscendC {

namespace model = ::portfarm::ascend;
using QuePosition = TPosition;
struct int4b_t {};
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF };
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };

template <class T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() {}
  LocalTensor(TPosition position, uint32_t address, uint32_t elements)
      : LocalTensor(model::placeTensor(position, address, uint64_t(elements) * sizeof(T))) {}
  explicit LocalTensor(const model::Local& whole) : view(whole), size_((whole.end - whole.at) / sizeof(T)) {
    view.type = model::typeOf<T>();
  }

  T GetValue(uint32_t index) const { return model::load(&(*this)(index)); }
  template <class S>
  void SetValue(uint32_t index, S value) const {
    model::store(&(*this)(index), static_cast<T>(value));
  }
  T& operator()(uint32_t index) const {
    return *static_cast<T*>(model::elementAddress(view, uint64_t(index) * sizeof(T), sizeof(T), true));
  }
  uint64_t GetPhyAddr(uint32_t offset = 0) const {
    return reinterpret_cast<uint64_t>(model::elementAddress(view, uint64_t(offset) * sizeof(T), 0, false));
  }
  LocalTensor operator[](uint32_t offset) const {
    LocalTensor rest = *this;
    rest.view.at += uint64_t(offset) * sizeof(T);
    rest.size_ = offset < size_ ? size_ - offset : 0;
    return rest;
  }
  template <class U>
  LocalTensor<U> ReinterpretCast() const {
    LocalTensor<U> other(view);
    other.SetSize(size_ * sizeof(T) / sizeof(U));
    return other;
  }
  uint32_t GetSize() const { return size_; }
  void SetSize(uint32_t size) { size_ = size; }
  int32_t GetPosition() const { return int32_t(view.position); }

  model::Local view;

 private:
  uint32_t size_ = 0;
};

// As on the chip, its size is only a note. What bounds an access is the allocation.
template <class T>
class GlobalTensor {
 public:
  using PrimType = T;

  void SetGlobalBuffer(T* buffer, uint64_t size = 0) {
    address_ = buffer;
    size_ = size;
  }
  T* GetPhyAddr(uint64_t offset = 0) const { return address_ + offset; }
  T GetValue(uint64_t offset) const { return model::load(address_ + offset); }
  void SetValue(uint64_t offset, T value) { model::store(address_ + offset, value); }
  T& operator()(uint64_t offset) const { return address_[offset]; }
  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor rest;
    rest.SetGlobalBuffer(address_ + offset, offset < size_ ? size_ - offset : 0);
    return rest;
  }
  uint64_t GetSize() const { return size_; }
  void SetL2CacheHint(CacheMode) {}

 private:
  T* address_ = nullptr;
  uint64_t size_ = 0;
};

template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
 public:
  uint32_t GetCurAddr() const { return next_; }
  template <TPosition position, class T>
  LocalTensor<T> Alloc(uint32_t elements) {
    if (hardware != Hardware::UB) model::lacks("LocalMemAllocator outside the unified buffer");
    const LocalTensor<T> tensor(position, next_, elements);
    next_ = tensor.view.end;
    return tensor;
  }
  template <TPosition position, class T, uint32_t elements>
  LocalTensor<T> Alloc() {
    return Alloc<position, T>(elements);
  }
  template <class T>
  LocalTensor<T> Alloc(uint32_t elements) {
    return Alloc<TPosition::VECCALC, T>(elements);
  }
  template <class T, uint32_t elements>
  LocalTensor<T> Alloc() {
    return Alloc<TPosition::VECCALC, T>(elements);
  }

 private:
  uint32_t next_ = 0;
};

}  // namespace AscendC
