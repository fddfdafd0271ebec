// The types that the head of a device function may name. Its body has left the host's files.
#pragma once

#include "cuda_runtime.h"

namespace cooperative_groups {

class thread_group {};
class thread_block {};
class grid_group {};
class coalesced_group {};
template <unsigned kSize, class Parent = void>
class thread_block_tile {};
template <class T> struct plus {};
template <class T> struct less {};
template <class T> struct greater {};

}  // namespace cooperative_groups
