template <class T>
__aicore__ inline GlobalTensor<T> Global(__gm__ T* address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(address);
  return tensor;
}


// A count of elements, rounded up to whole units of so many bytes.
template <class T>
__aicore__ inline uint32_t Padded(uint32_t count, uint32_t bytes) {
  const uint32_t unit = bytes / sizeof(T);
  return (count + unit - 1) / unit * unit;
}


// Contiguous elements, through a queue. What it last read stays, and is not read again.
template <class T>
class Input {
 public:
  __aicore__ inline Input(TPipe& pipe, int64_t buffers, int64_t span) : span_(span) {
    pipe.InitBuffer(queue_, static_cast<uint8_t>(buffers), static_cast<uint32_t>(span * sizeof(T)));
  }

  // Gives `count` elements. It may read up to `ahead`.
  __aicore__ inline LocalTensor<T> CopyIn(__gm__ T* from, uint32_t count, int64_t ahead) {
    const int64_t at = length_ ? from - held_ : -1;
    if (at >= 0 && at % 64 == 0 && at + count <= length_) return tile_[static_cast<uint32_t>(at)];
    Release();
    held_ = from;
    length_ = Least(ahead, span_);
    LocalTensor<T> next = queue_.template AllocTensor<T>();
    const DataCopyExtParams exactly{1, static_cast<uint32_t>(length_ * sizeof(T)), 0, 0, 0};
    DataCopyPad(next, Global(from), exactly, DataCopyPadExtParams<T>{});
    queue_.EnQue(next);
    tile_ = queue_.template DeQue<T>();
    return tile_;
  }

  __aicore__ inline void Release() {
    if (length_) queue_.FreeTensor(tile_);
    length_ = 0;
  }

 private:
  TQue<TPosition::VECIN, 1> queue_;
  LocalTensor<T> tile_;
  __gm__ T* held_ = nullptr;
  int64_t span_, length_ = 0;
};


// Elements a stride apart: a column. It reads up to kPitch bytes of each row, so that the next columns are there too.
template <class T, uint32_t kPitch>
class ColumnInput {
 public:
  __aicore__ inline ColumnInput(TPipe& pipe, int64_t buffers, uint32_t tile) {
    pipe.InitBuffer(queue_, static_cast<uint8_t>(buffers), tile * kPitch);
    pipe.InitBuffer(rows_, tile * sizeof(int32_t));
    const LocalTensor<int32_t> rows = rows_.template Get<int32_t>();
    CreateVecIndex(rows, int32_t{0}, tile);
    Muls(rows, rows, static_cast<int32_t>(kPitch), tile);
  }

  // Gathers `count` elements into `to`. It may read up to `columns` of each row.
  // No byte can be gathered, so each comes with a zero after it, as 16 bits.
  template <class Gathered>
  __aicore__ inline void CopyIn(const LocalTensor<Gathered>& to, __gm__ T* from, int64_t stride, uint32_t count,
                                int64_t columns) {
    if (!width_ || from - held_ < 0 || from - held_ >= width_ || count != count_) {
      Release();
      held_ = from;
      count_ = count;
      width_ = Least<int64_t>(Least<int64_t>(columns, kPitch / sizeof(T)), Greatest<int64_t>(stride, 1));
      const uint32_t bytes = width_ * sizeof(T), gap = (Greatest<int64_t>(stride, 1) - width_) * sizeof(T);
      const DataCopyExtParams rows{static_cast<uint16_t>(count), bytes, gap, (kPitch - bytes) / 32, 0};
      LocalTensor<T> next = queue_.template AllocTensor<T>();
      DataCopyPad(next, Global(from), rows, DataCopyPadExtParams<T>{sizeof(T) == 1, 0, sizeof(T) == 1, T{}});
      queue_.EnQue(next);
      tile_ = queue_.template DeQue<T>();
    }
    const uint32_t column = (from - held_) * sizeof(T);
    Gather(to, tile_.template ReinterpretCast<Gathered>(), rows_.template Get<uint32_t>(), column, count);
  }

  __aicore__ inline void Release() {
    if (width_) queue_.FreeTensor(tile_);
    width_ = 0;
  }

 private:
  TQue<TPosition::VECIN, 1> queue_;
  TBuf<TPosition::VECCALC> rows_;
  LocalTensor<T> tile_;
  __gm__ T* held_ = nullptr;
  int64_t width_ = 0;
  uint32_t count_ = 0;
};


// Contiguous results, through a queue. Exactly `count` elements are written.
template <class T>
class Output {
 public:
  __aicore__ inline Output(TPipe& pipe, int64_t buffers, uint32_t tile) {
    pipe.InitBuffer(queue_, static_cast<uint8_t>(buffers), tile * sizeof(T));
  }

  __aicore__ inline LocalTensor<T> Allocate() { return queue_.template AllocTensor<T>(); }

  __aicore__ inline void CopyOut(__gm__ T* to, const LocalTensor<T>& tile, uint32_t count) {
    queue_.EnQue(tile);
    LocalTensor<T> done = queue_.template DeQue<T>();
    DataCopyPad(Global(to), done, DataCopyExtParams{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0});
    queue_.FreeTensor(done);
  }

 private:
  TQue<TPosition::VECOUT, 1> queue_;
};


// Results a stride apart. A copy takes each from a block of 32 bytes of its own.
template <class T>
class ColumnOutput {
 public:
  __aicore__ inline ColumnOutput(TPipe& pipe, int64_t buffers, uint32_t tile) {
    pipe.InitBuffer(queue_, static_cast<uint8_t>(buffers), tile * 32);
    pipe.InitBuffer(dense_, tile * sizeof(T));
  }

  __aicore__ inline LocalTensor<T> Allocate() { return dense_.template Get<T>(); }

  // Bytes come widened to 16 bits.
  template <class Wide>
  __aicore__ inline void CopyOut(__gm__ T* to, const LocalTensor<Wide>& tile, uint32_t count, int64_t stride) {
    LocalTensor<T> blocks = queue_.template AllocTensor<T>();
    Brcb(blocks.template ReinterpretCast<Wide>(), tile, static_cast<uint8_t>((count + 7) / 8), BrcbRepeatParams{1, 8});
    queue_.EnQue(blocks);
    blocks = queue_.template DeQue<T>();
    const uint32_t gap = (Greatest<int64_t>(stride, 1) - 1) * sizeof(T);
    DataCopyPad(Global(to), blocks, DataCopyExtParams{static_cast<uint16_t>(count), sizeof(T), 0, gap, 0});
    queue_.FreeTensor(blocks);
  }

 private:
  TQue<TPosition::VECOUT, 1> queue_;
  TBuf<TPosition::VECCALC> dense_;
};


// The vector unit reduces no integers, so this folds them in halves. `kSign` is 0 for a sum, 1 for the greatest
// and -1 for the least.
template <int kSign>
__aicore__ inline int64_t FoldIntegers(const LocalTensor<int32_t>& values, const LocalTensor<int32_t>& work,
                                       uint32_t count) {
  uint32_t width = 8;
  while (width < count) width *= 2;
  const int32_t nothing = kSign == 0 ? 0 : kSign > 0 ? -2147483647 - 1 : 2147483647;
  Duplicate(work, nothing, width);
  Adds(work, values, int32_t{0}, count);
  for (width /= 2; width >= 8; width /= 2) {
    if (kSign == 0) Add(work, work, work[width], width);
    if (kSign > 0) Max(work, work, work[width], width);
    if (kSign < 0) Min(work, work, work[width], width);
  }
  int64_t result = nothing;
  for (uint32_t index = 0; index < 8; ++index) {
    const int64_t value = work.GetValue(index);
    result = kSign == 0 ? result + value : kSign > 0 ? Greatest(result, value) : Least(result, value);
  }
  return result;
}
