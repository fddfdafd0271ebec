// Runs an operator's trials: reads each one's arguments, launches its kernel, and writes every tensor back.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace portfarm_operators {

const size_t guard_bytes = 512;

struct Argument {
  std::vector<char> bytes;
  char* device = nullptr;
};

struct Trial {
  size_t number = 0;
  dim3 grid, block;
  size_t shared = 0;
  std::vector<Argument> arguments;

  template <class T>
  T scalar(size_t place) const {
    T value;
    std::memcpy(static_cast<void*>(&value), arguments[place].bytes.data(), sizeof value);
    return value;
  }

  template <class T>
  T* tensor(size_t place) const {
    return reinterpret_cast<T*>(arguments[place].device + guard_bytes);
  }
};

struct Entry {
  const char* key;
  void (*launch)(const Trial&);
};

inline void require(bool holds, const char* what, const char* why) {
  if (holds) return;
  std::fprintf(stderr, "%s: %s\n", what, why);
  std::exit(1);
}

inline void check(cudaError_t status, const char* what) {
  if (status != cudaSuccess) require(false, what, cudaGetErrorString(status));
}

inline uint64_t read_word(std::FILE* file) {
  uint64_t word = 0;
  require(std::fread(&word, sizeof word, 1, file) == 1, "the inputs", "cut short");
  return word;
}

inline dim3 read_shape(std::FILE* file) {
  unsigned int sides[3];
  for (unsigned int& side : sides) side = static_cast<unsigned int>(read_word(file));
  return dim3(sides[0], sides[1], sides[2]);
}

inline std::vector<char> read_blob(std::FILE* file) {
  std::vector<char> bytes(read_word(file));
  require(std::fread(bytes.data(), 1, bytes.size(), file) == bytes.size(), "the inputs", "cut short");
  return bytes;
}

inline void run_trial(size_t number, const Entry& entry, std::FILE* inputs, std::FILE* outputs) {
  Trial trial;
  trial.number = number;
  trial.grid = read_shape(inputs);
  trial.block = read_shape(inputs);
  trial.shared = read_word(inputs);
  trial.arguments.resize(read_word(inputs));
  for (Argument& each : trial.arguments) {
    const bool is_tensor = read_word(inputs) != 0;
    each.bytes = read_blob(inputs);
    if (!is_tensor) continue;
    check(cudaMalloc(reinterpret_cast<void**>(&each.device), each.bytes.size()), "allocating a tensor");
    check(cudaMemcpy(each.device, each.bytes.data(), each.bytes.size(), cudaMemcpyHostToDevice), "copying a tensor in");
  }
  entry.launch(trial);
  check(cudaGetLastError(), "the launch");
  check(cudaDeviceSynchronize(), "the kernel");
  for (Argument& each : trial.arguments) {
    if (!each.device) continue;
    check(cudaMemcpy(each.bytes.data(), each.device, each.bytes.size(), cudaMemcpyDeviceToHost), "copying a tensor out");
    check(cudaFree(each.device), "freeing a tensor");
    require(std::fwrite(each.bytes.data(), 1, each.bytes.size(), outputs) == each.bytes.size(), "the outputs", "not written");
  }
  // What was written tells which trial a crash was in.
  require(std::fflush(outputs) == 0, "the outputs", "not written");
}

// `entries` ends with one that has no key.
inline int run(int argc, char** argv, const Entry* entries) {
  require(argc == 3, argv[0], "takes a file of inputs, and one for outputs");
  std::FILE* inputs = std::fopen(argv[1], "rb");
  require(inputs != nullptr, argv[1], "cannot be read");
  std::FILE* outputs = std::fopen(argv[2], "wb");
  require(outputs != nullptr && std::fputs("PFWHOLE1", outputs) >= 0, argv[2], "cannot be written");
  const std::vector<char> name = read_blob(inputs);
  const std::string key(name.begin(), name.end());
  while (entries->key && key != entries->key) ++entries;
  require(entries->key != nullptr, key.c_str(), "is not in this program");
  const size_t count = read_word(inputs);
  for (size_t number = 0; number < count; ++number) run_trial(number, *entries, inputs, outputs);
  std::fclose(inputs);
  require(std::fclose(outputs) == 0, argv[2], "cannot be written");
  std::printf("%zu shapes ran\n", count);
  return 0;
}

}  // namespace portfarm_operators
