// With PORTFARM_LAUNCHES naming a folder, launches are written there, for `portfarm port` to make tests of.
// Each is a file of JSON, beside a file for the start of each allocation that it points into.
#pragma once

#include <unistd.h>

#include "arguments.h"

namespace portfarm {
namespace {

constexpr size_t kMostRecordedBytes = 4 << 20;
constexpr int kMostRecordedLaunches = 16;

// Whether this operator has room for another, and has had none with the same sizes and plain arguments.
bool is_new(const char* name, const uint32_t shape[6], const Arguments& arguments) {
  static auto& seen = *new std::map<uint64_t, int>;
  uint64_t hash = 0;
  const auto mix = [&](const void* data, size_t size) {
    for (size_t at = 0; at < size; ++at) hash = (hash ^ static_cast<const unsigned char*>(data)[at]) * 0x100000001b3;
  };
  mix(name, strlen(name));
  int& recorded = seen[hash];
  mix(shape, 6 * sizeof *shape);
  for (size_t index = 0; index < arguments.count; ++index) {
    if (!arguments.given[index].may_point) mix(arguments.values[index], arguments.given[index].size);
  }
  return recorded < kMostRecordedLaunches && seen[hash]++ == 0 && ++recorded;
}

FILE* create(const char* folder, int number, const char* ending) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%d-%06d.%s", folder, getpid(), number, ending);
  FILE* const file = fopen(path, "wb");
  if (!file) stop("cannot write %s", path);
  return file;
}

void record(const char* folder, const char* name, const uint32_t shape[6], const Arguments& arguments) {
  static int number = 0;
  if (!is_new(name, shape, arguments)) return;
  wait_for_all();
  FILE* const file = create(folder, ++number, "json");
  fprintf(file, "{\"name\":\"%s\",\"shape\":[", name);
  for (int axis = 0; axis < 6; ++axis) fprintf(file, "%s%u", axis ? "," : "", shape[axis]);
  fputs("],\"values\":[", file);
  for (size_t index = 0; index < arguments.count; ++index) {
    fputs(index ? ",\"" : "\"", file);
    const auto* const bytes = static_cast<const unsigned char*>(arguments.values[index]);
    for (size_t at = 0; at < arguments.given[index].size; ++at) fprintf(file, "%02x", bytes[at]);
    fputc('"', file);
  }
  fputs("],\"pointers\":[", file);
  for (const Arguments::Pointer& each : arguments.pointers) {
    const char* const comma = &each == arguments.pointers.data() ? "" : ",";
    fprintf(file, "%s[%zu,%zu,%zu,%zu]", comma, each.argument, each.offset_in_argument, each.buffer, each.offset);
  }
  fputs("],\"buffers\":[", file);
  for (size_t index = 0; index < arguments.buffers.size(); ++index) {
    const Arguments::Buffer& buffer = arguments.buffers[index];
    fprintf(file, "%s%zu", index ? "," : "", buffer.own.size);
    const size_t size = buffer.own.size < kMostRecordedBytes ? buffer.own.size : kMostRecordedBytes;
    char* const bytes = new char[size];
    char ending[32];
    snprintf(ending, sizeof ending, "%zu", index);
    MUST(aclrtMemcpy(bytes, size, buffer.on_device, size, ACL_MEMCPY_DEVICE_TO_HOST));
    FILE* const contents = create(folder, number, ending);
    fwrite(bytes, 1, size, contents);
    fclose(contents);
    delete[] bytes;
  }
  fputs("]}\n", file);
  fclose(file);
}

}  // namespace
}  // namespace portfarm
