// `kernel<<<grid, block>>>(x)` has become `(portfarm::Launch(grid, block), kernel(x))`, and the kernel's body a call of
// its operator's launcher. So the compiler still picks the overload, deduces the types and converts the arguments.
#pragma once

#include <stdint.h>

#include <type_traits>
#include <typeinfo>
#include <utility>

#define PORTFARM_DEVICE_CODE __builtin_trap()
// Within a program, launch_NAME is built as portfarm_launch_NAME, as the program may have a launch_NAME of its own.
#define PORTFARM_OPERATOR(launcher) portfarm::Operator{#launcher, portfarm_##launcher, "", ""}
// For a kernel that has several operators, as a template has: the one for the function that this stands in.
#define PORTFARM_THIS_KERNEL portfarm::find([] {}, portfarm_table)

namespace portfarm {

// Returns null, or why the launch cannot be served.
using Launcher = const char*(const uint32_t grid[3], const uint32_t block[3], void* stream, void** arguments);

struct Operator {
  const char* name;  // The launcher's.
  Launcher* launcher;
  const char* symbol;
  const char* signature;
};

struct Argument {
  const volatile void* address;
  size_t size;
  bool may_point;
};

// The configuration of the thread's next launch, for as long as it lives.
struct Launch {
  Launch(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr);
  Launch(const Launch&) = delete;
  ~Launch();

  dim3 grid, block;
  cudaStream_t stream;
  Launch* outer;
};

// `operators` ends with one that has no name.
const Operator& find(const char* mangled_local_type, const Operator* operators);
void launch_with(const char* name, Launcher* launcher, const Argument* arguments, size_t count);

template <class... Values>
void launch(const Operator& chosen, const Values&... values) {
  const Argument arguments[] = {{__builtin_addressof(values), sizeof(Values), !std::is_arithmetic<Values>::value}..., {}};
  launch_with(chosen.name, chosen.launcher, arguments, sizeof...(Values));
}

#ifdef __GXX_RTTI
template <class Local>
const Operator& find(Local, const Operator* operators) {
  static const Operator& found = find(typeid(Local).name(), operators);
  return found;
}
#endif

template <class... Parameters, size_t... index>
void call(void (*kernel)(Parameters...), void** arguments, std::index_sequence<index...>) {
  kernel(*static_cast<Parameters*>(arguments[index])...);
}

}  // namespace portfarm

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
  const portfarm::Launch configuration(grid, block, shared_bytes, stream);
  portfarm::call(kernel, arguments, std::index_sequence_for<Parameters...>());
  return cudaPeekAtLastError();
}
