/* CUDA's vector types, with its sizes and alignments. */
#pragma once

#define PORTFARM_ALIGNED(bytes) __attribute__((aligned((bytes) < 16 ? (bytes) : 16)))
#define PORTFARM_VECTOR(name, alignment, members, parameters, ...) \
  typedef struct PORTFARM_ALIGNED(alignment) name { members; } name; \
  static inline name make_##name parameters { const name made = {__VA_ARGS__}; return made; }
#define PORTFARM_VECTORS(name, T)                                                    \
  PORTFARM_VECTOR(name##1, sizeof(T), T x, (T x), x)                                 \
  PORTFARM_VECTOR(name##2, 2 * sizeof(T), T x; T y, (T x, T y), x, y)                \
  PORTFARM_VECTOR(name##3, sizeof(T), T x; T y; T z, (T x, T y, T z), x, y, z)       \
  PORTFARM_VECTOR(name##4, 4 * sizeof(T), T x; T y; T z; T w, (T x, T y, T z, T w), x, y, z, w)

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

#undef PORTFARM_VECTORS
#undef PORTFARM_VECTOR
#undef PORTFARM_ALIGNED

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  constexpr dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1) : x(vx), y(vy), z(vz) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;
