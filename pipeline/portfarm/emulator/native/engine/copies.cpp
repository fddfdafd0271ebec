#include "engine/copies.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>

#include "engine/activity.h"
#include "engine/memory.h"

namespace portfarm {
namespace {

using Rows = std::function<const char*(size_t)>;

// A longer copy is sampled in evenly spaced pieces, the first and the last among them.
constexpr size_t kPieceBytes = 1024, kPieces = 256;
// Beyond these, a record has only its digest.
constexpr size_t kMostSamples = 1000, kMostSampledBytes = 32 << 20;
constexpr size_t kMostRecords = 20'000;
// A program may wait often, and each time for a small change to a large buffer.
constexpr size_t kMostVisibleBytes = size_t(2) << 30;

const char* const copiesPath = [] {
  const char* path = getenv("PORTFARM_COPIES");
  return path ? strdup(path) : nullptr;
}();

struct Author {
  uint64_t launch = 0;
  const std::string* kernel = nullptr;
};

struct Copies {
  std::mutex mutex;
  Author latest;
  std::map<const char*, Author> authors;                       // By the start of a buffer.
  std::map<std::thread::id, std::vector<const char*>> unseen;  // Buffers for keepVisible.
  size_t records = 0, samples = 0, sampledBytes = 0, visibleBytes = 0;

  bool wanted() const { return copiesPath && records <= kMostRecords; }
};

Copies& copies = *new Copies;

bool isOnDevice(const std::optional<Allocation>& found) {
  return found && found->kind != Memory::kPinned && found->kind != Memory::kRegistered;
}

// Each step is one-to-one in the word and in the lane, and a change to either reaches all of the lane's bits.
uint64_t absorb(uint64_t lane, uint64_t word) {
  return std::rotl((lane ^ word) * 0x9e3779b97f4a7c15, 29) * 0xbf58476d1ce4e5b9 + 1;
}

uint64_t digestOf(size_t width, size_t rows, const Rows& row) {
  uint64_t lanes[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  auto take = [&](const char* at, size_t bytes) {
    uint64_t words[std::size(lanes)] = {};
    memcpy(words, at, bytes);
    for (size_t i = 0; i < std::size(lanes); ++i) lanes[i] = absorb(lanes[i], words[i]);
  };
  for (size_t y = 0; y < rows; ++y) {
    const char *at = row(y), *end = at + width;
    for (; size_t(end - at) >= sizeof lanes; at += sizeof lanes) take(at, sizeof lanes);
    if (at != end) take(at, end - at);
  }
  uint64_t digest = 0;
  for (const uint64_t lane : lanes) digest = absorb(digest, lane);
  return digest;
}

std::string sampleOf(size_t width, size_t rows, const Rows& row) {
  const size_t bytes = width * rows;
  std::string sample;
  auto take = [&](size_t at, size_t count) {
    for (size_t part; count; at += part, count -= part) {
      part = std::min(count, width - at % width);
      sample.append(row(at / width) + at % width, part);
    }
  };
  if (bytes <= kPieces * kPieceBytes) {
    take(0, bytes);
  } else {
    for (size_t piece = 0; piece < kPieces; ++piece)
      take((bytes - kPieceBytes) * piece / (kPieces - 1) & ~7ul, kPieceBytes);
  }
  return sample;
}

void append(const std::string& record) {
  const int file = open(copiesPath, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
  if (write(file, record.data(), record.size()) != ssize_t(record.size())) copies.records = kMostRecords + 1;
  close(file);
}

void keepRecord(const char* kind, Author author, size_t width, size_t rows, const Rows& row, bool sampled) {
  if (++copies.records > kMostRecords) return append("cut\n");
  sampled = sampled && copies.samples < kMostSamples && copies.sampledBytes < kMostSampledBytes;
  const std::string sample = sampled ? sampleOf(width, rows, row) : "";
  copies.samples += sampled;
  copies.sampledBytes += sample.size();
  using std::to_string;
  append(to_string(width * rows) + " " + to_string(sample.size()) + " " + to_string(author.launch) + " " +
         *author.kernel + " " + to_string(digestOf(width, rows, row)) + " " + kind + "\n" + sample);
}

}  // namespace

void noteLaunch(const Launch& launch) {
  const std::lock_guard lock(copies.mutex);
  if (!copies.wanted()) return;
  copies.latest = {copies.latest.launch + 1, &launch.kernel.name};
  for (const Site& site : launch.kernel.sites.all) {
    if (!site.argument || site.kind == Site::kRead) continue;
    const auto buffer = allocationAt(*reinterpret_cast<const char* const*>(launch.arguments + *site.argument));
    if (!buffer) continue;
    copies.authors[buffer->base] = copies.latest;
    if (buffer->kind == Memory::kDevice || buffer->kind == Memory::kVariable) continue;
    std::vector<const char*>& unseen = copies.unseen[std::this_thread::get_id()];
    if (std::ranges::find(unseen, buffer->base) == unseen.end()) unseen.push_back(buffer->base);
  }
}

void keepCopy(const char* to, size_t width, size_t rows, const Rows& row) {
  const std::lock_guard lock(copies.mutex);
  if (!copies.wanted() || !copies.latest.kernel || isOnDevice(allocationAt(to))) return;
  const std::optional<Allocation> source = allocationAt(row(0));
  if (!isOnDevice(source)) return;
  const auto author = copies.authors.find(source->base);
  const bool written = author != copies.authors.end();
  keepRecord(written ? "written" : "other", written ? author->second : copies.latest, width, rows, row, true);
}

void keepVisible() {
  const std::lock_guard lock(copies.mutex);
  const auto unseen = copies.unseen.extract(std::this_thread::get_id());
  if (!unseen) return;
  const Emulating emulating;
  for (const char* base : unseen.mapped()) {
    const std::optional<Allocation> buffer = allocationAt(base);
    if (!buffer || !copies.wanted() || copies.visibleBytes > kMostVisibleBytes) continue;
    copies.visibleBytes += buffer->bytes;
    if (copies.visibleBytes > kMostVisibleBytes) return append("cut\n");
    keepRecord("visible", copies.authors[base], buffer->bytes, 1, [&](size_t) { return buffer->base; }, false);
  }
}

}  // namespace portfarm
