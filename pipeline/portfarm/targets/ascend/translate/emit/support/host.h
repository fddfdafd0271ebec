template <class T>
inline T Argument(const void* argument, size_t offset = 0) {
  T value;
  memcpy(&value, static_cast<const char*>(argument) + offset, sizeof(T));
  return value;
}


inline float FromBrain(uint16_t bits) {
  const uint32_t wide = uint32_t{bits} << 16;
  return Argument<float>(&wide);
}


inline uint16_t ToBrain(float value) {
  const uint32_t bits = Argument<uint32_t>(&value);
  return static_cast<uint16_t>(value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}


inline float FromHalf(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  float size = exponent ? ldexpf(static_cast<float>(1024 + fraction), exponent - 25) : ldexpf(fraction, -24);
  if (exponent == 31) size = fraction ? NAN : INFINITY;
  return bits >> 15 ? -size : size;
}


inline uint16_t ToHalf(float value) {
  const int sign = Argument<uint32_t>(&value) >> 16 & 0x8000;
  const float size = fabsf(value);
  if (!(size < 65520.0f)) return static_cast<uint16_t>(value != value ? 0x7fff : sign | 0x7c00);
  const int exponent = size < ldexpf(1, -14) ? -14 : ilogbf(size);
  return static_cast<uint16_t>(sign | (((exponent + 14) << 10) + static_cast<int>(rintf(ldexpf(size, 10 - exponent)))));
}


// Makes the stores at the end, so that each load sees memory as it was at the launch.
class Stores {
 public:
  ~Stores() {
    for (const Store& store : stores_) memcpy(store.to, &store.bits, store.size);
  }
  template <class T>
  void Later(T* to, T value) {
    stores_.push_back({to, 0, sizeof(T)});
    memcpy(&stores_.back().bits, &value, sizeof(T));
  }

 private:
  struct Store {
    void* to;
    uint64_t bits;
    size_t size;
  };
  std::vector<Store> stores_;
};


// Zero where ACL does not say.
inline int64_t VectorCores() {
  int32_t device = 0;
  int64_t cores = 0;
  return aclrtGetDevice(&device) || aclrtGetDeviceInfo(device, ACL_DEV_ATTR_VECTOR_CORE_NUM, &cores) ? 0 : cores;
}


inline int64_t Parts(int64_t whole, int64_t part) { return (whole + part - 1) / part; }


// The length of the tiles that each of `rows` rows is cut into: even, at most `tile`, and enough for the cores.
inline int64_t TileLength(int64_t length, int64_t rows, int64_t tile, int64_t cores) {
  if (length < 1 || rows < 1) return tile;
  int64_t tiles = Parts(length, tile);
  if (rows < cores) tiles = Parts(Parts(tiles * rows, cores) * cores, rows);
  const int64_t even = Parts(Parts(length, tiles), 64) * 64;
  return even < 256 && tile >= 256 ? 256 : even;
}


// How much of a row each input keeps in the unified buffer, which has `room` for so many elements of every input.
// A row that fits is read once, however many passes go over it. One that fits twice is double-buffered.
inline void FitRows(int64_t length, int64_t room, int64_t tile, int64_t* span, int64_t* buffers) {
  const int64_t whole = Parts(length < 1 ? 1 : length, 64) * 64;
  *buffers = whole <= room && 2 * whole > room ? 1 : 2;
  *span = whole <= room ? whole : room / 2 / tile * tile;
}


// Device memory that lasts until the stream's work is done.
class Workspace {
 public:
  Workspace(int64_t bytes, aclrtStream stream) : stream_(stream) {
    if (aclrtMalloc(&memory_, bytes < 1 ? 1 : bytes, ACL_MEM_MALLOC_HUGE_FIRST)) memory_ = nullptr;
  }
  ~Workspace() {
    aclrtSynchronizeStream(stream_);
    if (memory_) aclrtFree(memory_);
  }
  uint8_t* Memory() const { return static_cast<uint8_t*>(memory_); }

 private:
  aclrtStream stream_;
  void* memory_ = nullptr;
};
