#pragma once

#include <cstddef>

namespace portfarm {

// The length of a code object, or of a bundle of them. Zero if it is neither.
size_t imageBytes(const char* image);

}  // namespace portfarm
