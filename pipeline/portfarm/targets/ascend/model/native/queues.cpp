// TPipe and its queues. As in CANN, a queue orders two pipes with the same flags that a kernel can set itself.
#include "core.h"

namespace portfarm::ascend {
namespace {

using enum AscendC::TPosition;
using AscendC::TPosition;

void requireUnified(TPosition position) {
  if (position != VECIN && position != VECOUT && position != VECCALC) lacks("buffers of the cube unit (L1 and L0)");
}

std::pair<Pipe, Pipe> pipesBetween(TPosition from, TPosition to) {
  if (from == VECIN && to == VECOUT) return {kCopyIn, kCopyOut};
  return {from == GM ? kCopyIn : kVector, to == GM ? kCopyOut : kVector};
}

void requireRoom(uint64_t end) {
  if (end <= kBufferBytes) return;
  fault("capacity", "the buffers need %lu bytes, and the unified buffer has %u to give", end, kBufferBytes);
}

int addBuffer(uint32_t bytes, int queue) {
  Core& self = running();
  if (!self.pipeIsOpen) fault("queue", "InitBuffer is called on a TPipe that was destroyed");
  if (self.buffers.size() - self.firstBuffer == kMostBuffers) fault("capacity", "a TPipe has at most 64 buffers");
  if (self.buffers.size() == INT16_MAX) lacks("so many buffers in one kernel");
  const uint64_t end = self.allocated + roundedUp(bytes, kBlockBytes);
  requireRoom(end);
  self.buffers.push_back({self.allocated, uint32_t(end), queue});
  self.allocated = end;
  return self.buffers.size() - 1;
}

Local viewOf(int index, TPosition position) {
  const Buffer& buffer = core->buffers[index];
  return {buffer.at, buffer.end, buffer.lease, int16_t(index), kOther, position};
}

Queue& queueAt(const char* name, int index) {
  Core& self = running();
  if (index < int(self.firstQueue) || index >= int(self.queues.size())) {
    fault("queue", "%s is called on a queue that has had no InitBuffer", name);
  }
  return self.queues[index];
}

Buffer& heldBuffer(const char* name, int queue, const Local& tensor) {
  queueAt(name, queue);
  core->locate(name, tensor, 0, 0, 1);
  if (tensor.buffer < 0 || core->buffers[tensor.buffer].queue != queue) {
    fault("queue", "%s is given a tensor that is not this queue's", name);
  }
  Buffer& buffer = core->buffers[tensor.buffer];
  if (buffer.state == Buffer::kQueued) fault("queue", "%s is given a tensor that is still in the queue", name);
  return buffer;
}

void signal(Buffer& buffer, Pipe from, Pipe to) {
  buffer.writer = from;
  buffer.reader = to;
  if (from != to) setFlag(from, to, buffer.event = freeEvent(from, to, true));
}

void await(Buffer& buffer) {
  if (buffer.event < 0) return;
  waitFlag(buffer.writer, buffer.reader, buffer.event);
  releaseEvent(buffer.writer, buffer.reader, std::exchange(buffer.event, -1));
}

void push(int index, const Local& tensor, std::pair<Pipe, Pipe> pipes) {
  Buffer& buffer = heldBuffer("EnQue", index, tensor);
  Queue& queue = core->queues[index];
  if (int(queue.waiting.size()) == queue.depth) fault("queue", "EnQue overfills a queue of depth %d", queue.depth);
  queue.waiting.push_back(tensor.buffer);
  buffer.state = Buffer::kQueued;
  buffer.site = portfarm_ascend_site;
  signal(buffer, pipes.first, pipes.second);
}

}  // namespace

void openPipe() {
  if (std::exchange(running().pipeIsOpen, true)) fault("queue", "a kernel may have only one TPipe at a time");
}

void resetPipe() {
  Core& self = running();
  for (size_t index = self.firstBuffer; index < self.buffers.size(); ++index) {
    Buffer& buffer = self.buffers[index];
    if (buffer.queue < 0) continue;
    const char* const site = std::exchange(portfarm_ascend_site, buffer.site);
    if (buffer.state == Buffer::kQueued) fault("queue", "this EnQue has no DeQue");
    if (buffer.state == Buffer::kHeld) warn("queue", "this tensor is never freed");
    portfarm_ascend_site = site;
    await(buffer);
  }
  self.firstBuffer = self.buffers.size();
  self.firstQueue = self.queues.size();
  self.allocated = 0;
}

void closePipe() {
  resetPipe();
  barrier(kPipes);
  core->pipeIsOpen = false;
}

int initQueue(TPosition from, TPosition to, int depth, uint32_t buffers, uint32_t bytes) {
  Core& self = running();
  for (const TPosition position : {from, to}) {
    if (position != GM) requireUnified(position);
  }
  if (depth < 1) lacks("queues of depth 0");
  if (!buffers) fault("queue", "InitBuffer gives a queue no buffers");
  const auto [writer, reader] = pipesBetween(from, to);
  self.queues.push_back({writer, reader, from == GM ? to : from, depth, int(self.buffers.size()), int(buffers)});
  while (buffers--) addBuffer(bytes, self.queues.size() - 1);
  return self.queues.size() - 1;
}

Local initScratch(TPosition position, uint32_t bytes) {
  requireUnified(position);
  const int index = addBuffer(bytes, -1);
  core->buffers[index].state = Buffer::kHeld;
  return viewOf(index, position);
}

Local partOf(const Local& scratch, uint64_t offset, uint64_t bytes) {
  if (scratch.buffer == Local::kUnset) fault("queue", "Get is called on a TBuf that has had no InitBuffer");
  Local part = scratch;
  part.at = running().locate("TBuf's Get", scratch, offset, bytes);
  return part;
}

Local placeTensor(TPosition position, uint64_t at, uint64_t bytes) {
  requireUnified(position);
  if (at % kBlockBytes) fault("alignment", "a LocalTensor is placed at %lu, which is no multiple of 32", at);
  const uint64_t end = at + roundedUp(bytes, kBlockBytes);
  requireRoom(end);
  return {at, uint32_t(end), 0, Local::kStatic, kOther, position};
}

Local allocate(int index) {
  Queue& queue = queueAt("AllocTensor", index);
  if (!idle(index)) fault("queue", "AllocTensor finds all %d of the queue's buffers in use, and hangs", queue.count);
  int chosen;
  do {
    chosen = queue.first + queue.cursor;
    queue.cursor = (queue.cursor + 1) % queue.count;
  } while (core->buffers[chosen].state != Buffer::kFree);
  Buffer& buffer = core->buffers[chosen];
  await(buffer);
  buffer.state = Buffer::kHeld;
  buffer.lease += 1;
  buffer.site = portfarm_ascend_site;
  core->forget(buffer.at, buffer.end - buffer.at);
  return viewOf(chosen, queue.position);
}

void release(int index, const Local& tensor) {
  Buffer& buffer = heldBuffer("FreeTensor", index, tensor);
  buffer.state = Buffer::kFree;
  signal(buffer, core->queues[index].reader, core->queues[index].writer);
}

void enqueue(int index, const Local& tensor) {
  const Queue& queue = queueAt("EnQue", index);
  push(index, tensor, {queue.writer, queue.reader});
}

void enqueue(int index, const Local& tensor, TPosition from, TPosition to) {
  push(index, tensor, pipesBetween(from, to));
}

Local dequeue(int index) {
  Queue& queue = queueAt("DeQue", index);
  if (queue.waiting.empty()) fault("queue", "DeQue finds the queue empty");
  const int chosen = queue.waiting.front();
  queue.waiting.pop_front();
  Buffer& buffer = core->buffers[chosen];
  await(buffer);
  buffer.state = Buffer::kHeld;
  buffer.site = portfarm_ascend_site;
  return viewOf(chosen, queue.position);
}

int queued(int index) { return queueAt("a query", index).waiting.size(); }

int idle(int index) {
  const Queue& queue = queueAt("HasIdleBuffer", index);
  int count = 0;
  for (int i = 0; i < queue.count; ++i) count += core->buffers[queue.first + i].state == Buffer::kFree;
  return count;
}

}  // namespace portfarm::ascend
