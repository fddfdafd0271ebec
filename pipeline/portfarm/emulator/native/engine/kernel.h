#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "abi.h"
#include "engine/checks.h"

namespace portfarm {

constexpr size_t kArgumentAlignment = 256;

// Where one argument lies in the buffer that an entry unpacks.
struct Parameter {
  size_t offset;
  size_t bytes;
};

struct Convergence {
  bool waits = false;     // Its threads stop for each other, so they must be fibres.
  bool observes = false;  // They read what others may be writing, with volatile or atomic accesses.
  bool polls = false;     // They do so in a loop, and so may wait for each other through memory.
};

class Widening;

// A kernel as host code.
struct Kernel {
  std::string name;
  Entry entry = nullptr;
  Convergence convergence;
  bool flushesSubnormals = false;
  bool unboundedStack = false;  // It recurses or calls through pointers.
  size_t privateBytes = 0;
  size_t staticSharedBytes = 0;
  size_t argumentBytes = 0;
  std::vector<Parameter> parameters;
  Sites sites;
  unsigned lanes = 1;  // How many threads one pass through its code runs.
  std::shared_ptr<Widening> widening;
};

}  // namespace portfarm
