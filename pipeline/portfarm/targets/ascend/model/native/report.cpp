#include "report.h"

#include <cstdarg>

#include "core.h"
#include "probe/trace.h"

namespace portfarm::ascend {
namespace {

constexpr int kGapStatus = 70, kFaultStatus = 134;
constexpr size_t kPieceBytes = 1024, kPieces = 256, kMostCopies = 1000, kMostCopiedBytes = 32 << 20;

struct Totals {
  Work work;
  uint64_t launches = 0, cores = 0, load = 0, busiest = 0, capacity = 0;
};

struct Records {
  const EventFile trace{"PORTFARM_TRACE"}, copies{"PORTFARM_COPIES"};
  std::map<std::string, Totals> kernels;
  std::set<std::pair<const char*, const char*>> warned;
  size_t copyCount = 0, copiedBytes = 0;
};

Records& records = *new Records;

std::string formatted(const char* format, va_list arguments) {
  char buffer[2048];
  vsnprintf(buffer, sizeof buffer, format, arguments);
  return buffer;
}

void tell(const char* kind, const char* rule, std::string detail) {
  std::string fields;
  if (rule) {
    detail = rule + (": " + detail);
    fields += field("rule", rule);
  }
  if (core) {
    detail += text(", at %s on %s", portfarm_ascend_site, core->name().c_str());
    fields += field("kernel", launch.kernel);
  }
  records.trace.append(event(kind, fields + field("detail", detail)));
  if (kind == std::string("warning")) return;
  fflush(stdout);
  fprintf(stderr, "portfarm's model of Ascend C: %s: %s%s%s\n", kind, core ? launch.kernel : "", core ? ": " : "",
          detail.c_str());
}

[[gnu::destructor]] void writeTotals() {
  Trace::get().flush();
  for (const auto& [kernel, totals] : std::exchange(records.kernels, {})) {
    const Work& work = totals.work;
    records.trace.append(event(
        "work", field("kernel", kernel) + field("launches", totals.launches) + field("cores", totals.cores) +
                    field("bytes_read", work.bytesRead) + field("bytes_written", work.bytesWritten) +
                    field("vector_instructions", work.vectorInstructions) +
                    field("vector_operations", work.vectorOperations) +
                    field("scalar_operations", work.scalarOperations) + field("scalar_accesses", work.scalarAccesses) +
                    field("cube_operations", work.cubeOperations) + field("load", totals.load) +
                    field("busiest_load", totals.busiest) + field("capacity", totals.capacity)));
  }
}

[[gnu::constructor]] void countOnceAcrossForks() {
  pthread_atfork(nullptr, nullptr, [] { records.kernels.clear(); });
}

}  // namespace

void Work::operator+=(const Work& other) {
  bytesRead += other.bytesRead;
  bytesWritten += other.bytesWritten;
  vectorInstructions += other.vectorInstructions;
  vectorOperations += other.vectorOperations;
  scalarOperations += other.scalarOperations;
  scalarAccesses += other.scalarAccesses;
  cubeOperations += other.cubeOperations;
}

#define FORMATTED(name)                                  \
  va_list arguments;                                     \
  va_start(arguments, format);                           \
  const std::string name = formatted(format, arguments); \
  va_end(arguments)

std::string text(const char* format, ...) {
  FORMATTED(result);
  return result;
}

void print(const char* format, ...) {
  FORMATTED(line);
  fputs(line.c_str(), stdout);
}

void fault(const char* rule, const char* format, ...) {
  FORMATTED(detail);
  tell("fault", rule, detail);
  _exit(kFaultStatus);
}

void warn(const char* rule, const char* format, ...) {
  if (!records.warned.emplace(rule, portfarm_ascend_site).second) return;
  FORMATTED(detail);
  tell("warning", rule, detail);
}

void lacks(const char* what) {
  tell("gap", nullptr, text("the model lacks %s", what));
  _exit(kGapStatus);
}

void trap() { fault("trap", "an assertion failed, or the kernel called Trap"); }

void countLaunch(const char* kernel, uint32_t cores, const Work& work, uint64_t busiest) {
  Totals& totals = records.kernels[kernel];
  totals.work += work;
  totals.launches += 1;
  totals.cores = std::max<uint64_t>(totals.cores, cores);
  totals.load += work.load();
  totals.busiest += busiest;
  totals.capacity += busiest * cores;
}

void keepCopy(const char* kernel, uint64_t launch, const uint8_t* bytes, size_t size) {
  if (!records.copies.wanted() || records.copyCount >= kMostCopies || records.copiedBytes >= kMostCopiedBytes) return;
  const char* start = reinterpret_cast<const char*>(bytes);
  std::string sample(start, size <= kPieces * kPieceBytes ? size : 0);
  for (size_t piece = 0; size > kPieces * kPieceBytes && piece < kPieces; ++piece) {
    sample.append(start + ((size - kPieceBytes) * piece / (kPieces - 1) & ~7ul), kPieceBytes);
  }
  records.copyCount += 1;
  records.copiedBytes += sample.size();
  records.copies.append(text("%zu %zu %lu ", size, sample.size(), launch) + kernel + "\n" + sample);
}

}  // namespace portfarm::ascend
