#pragma once

#define PORTFARM_VECTORS(name, T)                                               \
  struct name##1 { T x; };                                                      \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                          \
  struct name##3 { T x, y, z; };                                                \
  struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  PORTFARM_BOTH name##1 make_##name##1(T x) { return {x}; }                     \
  PORTFARM_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; }             \
  PORTFARM_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }     \
  PORTFARM_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
PORTFARM_VECTORS(char, signed char)
PORTFARM_VECTORS(uchar, unsigned char)
PORTFARM_VECTORS(short, short)
PORTFARM_VECTORS(ushort, unsigned short)
PORTFARM_VECTORS(int, int)
PORTFARM_VECTORS(uint, unsigned)
PORTFARM_VECTORS(long, long)
PORTFARM_VECTORS(ulong, unsigned long)
PORTFARM_VECTORS(longlong, long long)
PORTFARM_VECTORS(ulonglong, unsigned long long)
PORTFARM_VECTORS(float, float)
PORTFARM_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  PORTFARM_FOLDED constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  PORTFARM_FOLDED constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  PORTFARM_FOLDED constexpr operator uint3() const { return {x, y, z}; }
};
