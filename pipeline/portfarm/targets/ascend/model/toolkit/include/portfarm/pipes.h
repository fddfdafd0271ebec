// Buffers, queues, and the flags that order a core's pipes.
#pragma once

namespace portfarm::ascend {
constexpr uint8_t between(Pipe from, Pipe to) { return from * kPipes + to; }

inline Pipe pipeOf(pipe_t pipe) {
  switch (pipe) {
    case PIPE_S: return kScalar;
    case PIPE_V: return kVector;
    case PIPE_MTE2: return kCopyIn;
    case PIPE_MTE3: return kCopyOut;
    case PIPE_ALL: return kPipes;
    default: return kCube;
  }
}
}  // namespace portfarm::ascend

inline void pipe_barrier(pipe_t pipe) { portfarm::ascend::barrier(portfarm::ascend::pipeOf(pipe)); }
inline void set_flag(pipe_t from, pipe_t to, int id) {
  portfarm::ascend::setFlag(portfarm::ascend::pipeOf(from), portfarm::ascend::pipeOf(to), id);
}
inline void wait_flag(pipe_t from, pipe_t to, int id) {
  portfarm::ascend::waitFlag(portfarm::ascend::pipeOf(from), portfarm::ascend::pipeOf(to), id);
}

namespace AscendC {

using TEventID = int8_t;

enum class HardEvent : uint8_t {
  MTE2_V = model::between(model::kCopyIn, model::kVector),
  V_MTE2 = model::between(model::kVector, model::kCopyIn),
  MTE3_V = model::between(model::kCopyOut, model::kVector),
  V_MTE3 = model::between(model::kVector, model::kCopyOut),
  MTE2_MTE3 = model::between(model::kCopyIn, model::kCopyOut),
  MTE3_MTE2 = model::between(model::kCopyOut, model::kCopyIn),
  V_V = model::between(model::kVector, model::kVector),
  S_V = model::between(model::kScalar, model::kVector),
  V_S = model::between(model::kVector, model::kScalar),
  S_MTE2 = model::between(model::kScalar, model::kCopyIn),
  MTE2_S = model::between(model::kCopyIn, model::kScalar),
  S_MTE3 = model::between(model::kScalar, model::kCopyOut),
  MTE3_S = model::between(model::kCopyOut, model::kScalar),
  FIX_S = model::between(model::kCube, model::kScalar),
  FIX_MTE2 = model::between(model::kCube, model::kCopyIn),
  MTE2_FIX = model::between(model::kCopyIn, model::kCube),
};

#define PORTFARM_PIPES(event) model::Pipe(int(event) / model::kPipes), model::Pipe(int(event) % model::kPipes)

template <HardEvent event>
void SetFlag(int32_t id) {
  model::setFlag(PORTFARM_PIPES(event), id);
}
template <HardEvent event>
void WaitFlag(int32_t id) {
  model::waitFlag(PORTFARM_PIPES(event), id);
}
template <pipe_t pipe>
void PipeBarrier() {
  pipe_barrier(pipe);
}

template <pipe_t from, pipe_t to>
struct TQueSync {
  void SetFlag(TEventID id) { set_flag(from, to, id); }
  void WaitFlag(TEventID id) { wait_flag(from, to, id); }
};

template <TPosition from, TPosition to, int32_t depth, auto = 0>
class TQueBind {
 public:
  template <class T>
  LocalTensor<T> AllocTensor() {
    return LocalTensor<T>(model::allocate(queue_));
  }
  template <class T>
  void FreeTensor(LocalTensor<T>& tensor) {
    model::release(queue_, tensor.view);
  }
  template <class T>
  bool EnQue(const LocalTensor<T>& tensor) {
    model::enqueue(queue_, tensor.view);
    return true;
  }
  template <TPosition writer, TPosition reader, class T>
  bool EnQue(const LocalTensor<T>& tensor) {
    model::enqueue(queue_, tensor.view, writer, reader);
    return true;
  }
  template <class T>
  LocalTensor<T> DeQue() {
    return LocalTensor<T>(model::dequeue(queue_));
  }
  template <TPosition, TPosition, class T>
  LocalTensor<T> DeQue() {
    return DeQue<T>();
  }
  int32_t GetTensorCountInQue() { return model::queued(queue_); }
  bool HasTensorInQue() { return model::queued(queue_) > 0; }
  bool VacantInQue() { return model::queued(queue_) < depth; }
  bool HasIdleBuffer() { return model::idle(queue_) > 0; }

 private:
  friend class TPipe;
  int queue_ = -1;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                             position == TPosition::VECOUT ? TPosition::GM : position, depth, mask> {};

template <TPosition position = TPosition::LCM>
class TBuf {
 public:
  template <class T>
  LocalTensor<T> Get() {
    return LocalTensor<T>(model::partOf(whole_, 0, whole_.end - whole_.at));
  }
  template <class T>
  LocalTensor<T> Get(uint32_t elements) {
    return GetWithOffset<T>(elements, 0);
  }
  template <class T>
  LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t offsetBytes) {
    LocalTensor<T> tensor(model::partOf(whole_, offsetBytes, uint64_t(elements) * sizeof(T)));
    tensor.SetSize(elements);
    return tensor;
  }
  template <class T>
  LocalTensor<T> AllocTensor() {
    return Get<T>();
  }
  template <class T>
  void FreeTensor(LocalTensor<T>&) {}

 private:
  friend class TPipe;
  model::Local whole_;
};

class TPipe {
 public:
  TPipe() { Init(); }
  TPipe(const TPipe&) = delete;
  ~TPipe() { Destroy(); }

  void Init() {
    if (!open_) model::openPipe();
    open_ = true;
  }
  void Destroy() {
    if (open_) model::closePipe();
    open_ = false;
  }
  void Reset() { model::resetPipe(); }

  template <TPosition from, TPosition to, int32_t depth, auto mask>
  bool InitBuffer(TQueBind<from, to, depth, mask>& queue, uint8_t buffers, uint32_t bytes) {
    queue.queue_ = model::initQueue(from, to, depth, buffers, bytes);
    return true;
  }
  template <TPosition position>
  bool InitBuffer(TBuf<position>& scratch, uint32_t bytes) {
    scratch.whole_ = model::initScratch(position, bytes);
    return true;
  }

  TEventID FetchEventID(HardEvent event) { return model::freeEvent(PORTFARM_PIPES(event), false); }
  template <HardEvent event>
  TEventID FetchEventID() {
    return FetchEventID(event);
  }
  template <HardEvent event>
  TEventID AllocEventID() {
    return model::freeEvent(PORTFARM_PIPES(event), true);
  }
  template <HardEvent event>
  void ReleaseEventID(TEventID id) {
    model::releaseEvent(PORTFARM_PIPES(event), id);
  }

 private:
  friend TPipe* currentPipe();
  explicit TPipe(bool open) : open_(open) {}
  bool open_ = false;
};

// A pipe's state lies with the core, so any TPipe can stand for the one that is open.
inline TPipe* currentPipe() {
  static TPipe standIn(false);
  return &standIn;
}

#undef PORTFARM_PIPES

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return AscendC::currentPipe(); }
