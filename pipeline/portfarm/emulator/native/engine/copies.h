// Keeps what comes back from the device to the host, in the file that PORTFARM_COPIES names. Each record is a line and
// then a sample of the bytes. The line has the size, the sample's size, a launch's number, its kernel, a digest of all
// the bytes, and one of these words:
//   written   a copy from a buffer that the kernel could write through an argument
//   other     a copy from any other buffer
//   visible   managed or mapped memory that the kernel could write, as it was when the host next waited
// A line `cut` says that some were not kept.
#pragma once

#include <functional>

#include "engine/launch.h"

namespace portfarm {

// Remembers it as the last to write the buffers that its arguments let it write.
void noteLaunch(const Launch& launch);
// `row` gives the start of each row of the source. Does nothing unless the copy is from the device to the host.
void keepCopy(const char* to, size_t width, size_t rows, const std::function<const char*(size_t)>& row);
// Keeps the buffers that the host can read directly, and that this thread's launches have written since its last call.
void keepVisible();

}  // namespace portfarm
