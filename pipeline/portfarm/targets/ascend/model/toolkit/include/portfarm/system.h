// The core that a kernel runs on, and its scalar unit.
#pragma once

// Marks for the compiler's plugin: a kernel's type, as it states it or as its calls imply.
extern "C" void portfarm_ascend_type(KernelMetaType type, bool stated);

// Older kernels read these in place of GetBlockIdx and GetBlockNum.
extern const int64_t block_idx __asm__("portfarm_ascend_block"), block_num __asm__("portfarm_ascend_blocks");

#define KERNEL_TASK_TYPE_DEFAULT(type) portfarm_ascend_type(type, true)
#define ASCEND_IS_AIC (::portfarm::ascend::onCubeCore())
#define ASCEND_IS_AIV (!::portfarm::ascend::onCubeCore())
#define ASCENDC_ASSERT(condition, ...) ((condition) ? void() : ::portfarm::ascend::trap())
#define ASSERT(condition) ASCENDC_ASSERT(condition)
#define ascendc_assert(condition, ...) ASCENDC_ASSERT(condition)

// All the mathematics that the scalar unit has. As loose templates, they yield to the standard library's.
template <class T, std::enable_if_t<std::is_same_v<T, float>, int> = 0>
T sqrt(T value) {
  return __builtin_sqrtf(value);
}
template <class T, std::enable_if_t<std::is_same_v<T, float> || std::is_same_v<T, int64_t>, int> = 0>
T abs(T value) {
  return value <= 0 ? 0 - value : value;
}
template <class A, class B, std::enable_if_t<std::is_same_v<A, B> && std::is_arithmetic_v<A>, int> = 0>
constexpr A min(A a, B b) {
  return b < a ? b : a;
}
template <class A, class B, std::enable_if_t<std::is_same_v<A, B> && std::is_arithmetic_v<A>, int> = 0>
constexpr A max(A a, B b) {
  return a < b ? b : a;
}

inline GM_ADDR GetSysWorkSpacePtr() { return static_cast<GM_ADDR>(portfarm::ascend::systemWorkspace()); }

namespace AscendC {

constexpr int32_t ONE_BLK_SIZE = 32, ONE_REPEAT_BYTE_SIZE = 256, MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8;
constexpr uint64_t MASK_PLACEHOLDER = 0;

template <class A, class B>
using IsSameType = std::is_same<A, B>;

namespace Std {
using ::max;
using ::min;
using std::conditional;
using std::conditional_t;
using std::enable_if;
using std::enable_if_t;
using std::is_same;
using std::is_same_v;
}  // namespace Std

inline int64_t GetBlockIdx() { return model::blockIndex(); }
inline int64_t GetBlockNum() { return model::blockCount(); }
inline int64_t GetSubBlockIdx() { return model::subBlockIndex(); }
inline int64_t GetSubBlockNum() { return model::subBlockCount(); }
inline int64_t GetTaskRatio() { return model::subBlockCount(); }
inline int64_t GetTaskRation() { return model::subBlockCount(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
inline void SetSysWorkspace(GM_ADDR workspace) { model::setWorkspace(workspace); }
inline GM_ADDR GetUserWorkspace(GM_ADDR whole) { return static_cast<GM_ADDR>(model::userWorkspace(whole)); }
inline void InitSocState() {}
inline void Trap() { model::trap(); }

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b ? (a + b - 1) / b : 0; }

template <class... Arguments>
void printf(const char* format, Arguments... arguments) {
  model::print(format,
               std::conditional_t<model::typeOf<Arguments>() >= model::Type::kHalf, double, Arguments>(arguments)...);
}
template <class... Arguments>
void PRINTF(const char* format, Arguments... arguments) {
  AscendC::printf(format, arguments...);
}

template <class From, class To, RoundMode mode>
To ScalarCast(From value) {
  static_assert(std::is_same_v<From, float> ? std::is_same_v<To, half> || std::is_same_v<To, int32_t> : false,
                "ScalarCast turns float into half or int32_t");
  To result;
  model::castScalar(&result, model::typeOf<To>(), &value, model::Type::kFloat, mode);
  return result;
}
inline float ToFloat(const bfloat16_t& value) {
  return __builtin_bit_cast(float, uint32_t(__builtin_bit_cast(uint16_t, value)) << 16);
}
inline bfloat16_t ToBfloat16(const float& value) {
  bfloat16_t result;
  model::castScalar(&result, model::Type::kBrain, &value, model::Type::kFloat, RoundMode::CAST_RINT);
  return result;
}
template <class From, class To, RoundMode mode>
To Cast(From value) {
  return ScalarCast<From, To, mode>(value);
}
inline float Cast(const bfloat16_t& value) { return ToFloat(value); }
inline bfloat16_t Cast(const float& value) { return ToBfloat16(value); }

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <class T, CacheLine lines, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
  model::flushCache(tensor.GetPhyAddr(), lines == CacheLine::ENTIRE_DATA_CACHE);
}

template <bool vectorsOnly = true>
void SyncAll() {
  model::syncAll(vectorsOnly, false);
}
template <bool vectorsOnly = true>
void SyncAll(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& scratch, int32_t cores = 0) {
  model::checkMeetingPlace(shared.GetPhyAddr(), scratch.view, cores);
  model::syncAll(vectorsOnly, true);
}

}  // namespace AscendC
