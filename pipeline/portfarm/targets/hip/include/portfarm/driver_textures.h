// The driver API's arrays, textures and surfaces, as the runtime's of texture_objects.h. The two kinds of handle mix.
#pragma once

#include "texture_objects.h"

#if PORTFARM_ON_NVIDIA

#define PORTFARM_DRIVER(call) hipCUResultTohipError(call)
#define pf_cuArrayCreate(array, shape) PORTFARM_DRIVER(cuArrayCreate((CUarray*)(array), shape))
#define pf_cuArray3DCreate(array, shape) PORTFARM_DRIVER(cuArray3DCreate((CUarray*)(array), shape))
#define pf_cuArrayDestroy(array) PORTFARM_DRIVER(cuArrayDestroy((CUarray)(array)))
#define pf_cuMemcpy2D hipMemcpyParam2D
#define pf_cuMemcpy2DUnaligned hipMemcpyParam2D
#define pf_cuMemcpy2DAsync hipMemcpyParam2DAsync
#define pf_cuMemcpy3D hipDrvMemcpy3D
#define pf_cuMemcpy3DAsync hipDrvMemcpy3DAsync
#define pf_cuMemcpyHtoA(array, ...) PORTFARM_DRIVER(cuMemcpyHtoA((CUarray)(array), __VA_ARGS__))
#define pf_cuMemcpyAtoH(to, array, ...) PORTFARM_DRIVER(cuMemcpyAtoH(to, (CUarray)(array), __VA_ARGS__))
#define pf_cuTexObjectCreate(...) PORTFARM_DRIVER(cuTexObjectCreate(__VA_ARGS__))
#define pf_cuTexObjectDestroy(texture) PORTFARM_DRIVER(cuTexObjectDestroy(texture))
#define pf_cuSurfObjectCreate(...) PORTFARM_DRIVER(cuSurfObjectCreate(__VA_ARGS__))
#define pf_cuSurfObjectDestroy(surface) PORTFARM_DRIVER(cuSurfObjectDestroy(surface))

#elif defined(__cplusplus)

namespace portfarm {

// It has no bits if the format is not one of the plain ones.
inline hipChannelFormatDesc channels_of(hipArray_Format format, unsigned count) {
  int bits = 0;
  hipChannelFormatKind kind = hipChannelFormatKindUnsigned;
  switch (format) {
    case HIP_AD_FORMAT_UNSIGNED_INT8: bits = 8; break;
    case HIP_AD_FORMAT_UNSIGNED_INT16: bits = 16; break;
    case HIP_AD_FORMAT_UNSIGNED_INT32: bits = 32; break;
    case HIP_AD_FORMAT_SIGNED_INT8: bits = 8, kind = hipChannelFormatKindSigned; break;
    case HIP_AD_FORMAT_SIGNED_INT16: bits = 16, kind = hipChannelFormatKindSigned; break;
    case HIP_AD_FORMAT_SIGNED_INT32: bits = 32, kind = hipChannelFormatKindSigned; break;
    case HIP_AD_FORMAT_HALF: bits = 16, kind = hipChannelFormatKindFloat; break;
    case HIP_AD_FORMAT_FLOAT: bits = 32, kind = hipChannelFormatKindFloat; break;
  }
  if (count != 1 && count != 2 && count != 4) bits = 0;
  return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 2 ? bits : 0, kind};
}

inline hipResourceDesc runtime_form(const HIP_RESOURCE_DESC& given) {
  hipResourceDesc resource = {};
  resource.resType = hipResourceType(given.resType);
  if (resource.resType == hipResourceTypeArray) {
    resource.res.array.array = given.res.array.hArray;
  } else if (resource.resType == hipResourceTypeLinear) {
    const auto& line = given.res.linear;
    resource.res.linear = {line.devPtr, channels_of(line.format, line.numChannels), line.sizeInBytes};
  } else if (resource.resType == hipResourceTypePitch2D) {
    const auto& plane = given.res.pitch2D;
    resource.res.pitch2D = {plane.devPtr, channels_of(plane.format, plane.numChannels), plane.width, plane.height,
                            plane.pitchInBytes};
  }
  return resource;
}

// Unlike the runtime's, the driver's textures turn narrow integers into floats unless told not to.
inline hipTextureDesc runtime_form(const HIP_TEXTURE_DESC& given) {
  hipTextureDesc sampling = {};
  for (int axis = 0; axis < 3; ++axis) sampling.addressMode[axis] = hipTextureAddressMode(given.addressMode[axis]);
  sampling.filterMode = hipTextureFilterMode(given.filterMode);
  sampling.readMode = given.flags & HIP_TRSF_READ_AS_INTEGER ? hipReadModeElementType : hipReadModeNormalizedFloat;
  sampling.normalizedCoords = (given.flags & HIP_TRSF_NORMALIZED_COORDINATES) != 0;
  sampling.sRGB = (given.flags & HIP_TRSF_SRGB) != 0;
  memcpy(sampling.borderColor, given.borderColor, sizeof sampling.borderColor);
  return sampling;
}

// One side of a copy. An array has its own pitch and height.
inline hipPitchedPtr side_of(hipMemoryType type, const void* host, hipDeviceptr_t device, hipArray_t array,
                             size_t pitch, size_t height) {
  if (type != hipMemoryTypeArray)
    return make_hipPitchedPtr(type == hipMemoryTypeHost ? const_cast<void*>(host) : device, pitch, pitch, height);
  hipPitchedPtr side = {};
  hipPos unused = {};
  as_pitched(array, side, unused);
  return side;
}

template <class Copy>
hipMemcpy3DParms box_of(const Copy& copy, size_t source_height, size_t target_height) {
  // A single row needs no pitch.
  const auto pitch = [&](size_t given, size_t x) { return given ? given : x + copy.WidthInBytes; };
  hipMemcpy3DParms box = {};
  box.srcPtr = side_of(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray,
                       pitch(copy.srcPitch, copy.srcXInBytes), source_height ? source_height : copy.srcY + copy.Height);
  box.dstPtr = side_of(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray,
                       pitch(copy.dstPitch, copy.dstXInBytes), target_height ? target_height : copy.dstY + copy.Height);
  box.srcPos = make_hipPos(copy.srcXInBytes, copy.srcY, 0);
  box.dstPos = make_hipPos(copy.dstXInBytes, copy.dstY, 0);
  box.extent = make_hipExtent(copy.WidthInBytes, copy.Height, 1);
  box.kind = hipMemcpyDefault;
  return box;
}

inline hipMemcpy3DParms runtime_form(const hip_Memcpy2D& copy) { return box_of(copy, 0, 0); }

inline hipMemcpy3DParms runtime_form(const HIP_MEMCPY3D& copy) {
  hipMemcpy3DParms box = box_of(copy, copy.srcHeight, copy.dstHeight);
  box.srcPos.z = copy.srcZ, box.dstPos.z = copy.dstZ, box.extent.depth = copy.Depth;
  return box;
}

template <class Copy>
hipError_t copy_box(const Copy* copy, const hipStream_t* stream) {
  if (!copy) return hipErrorInvalidValue;
  const hipMemcpy3DParms box = runtime_form(*copy);
  return stream ? hipMemcpy3DAsync(&box, *stream) : hipMemcpy3D(&box);
}

}  // namespace portfarm

inline hipError_t pf_cuArray3DCreate(hipArray_t* handle, const HIP_ARRAY3D_DESCRIPTOR* shape) {
  if (!shape) return hipErrorInvalidValue;
  const hipChannelFormatDesc format = portfarm::channels_of(shape->Format, shape->NumChannels);
  return pf_cudaMalloc3DArray(handle, &format, make_hipExtent(shape->Width, shape->Height, shape->Depth), shape->Flags);
}

inline hipError_t pf_cuArrayCreate(hipArray_t* handle, const HIP_ARRAY_DESCRIPTOR* shape) {
  if (!shape) return hipErrorInvalidValue;
  const HIP_ARRAY3D_DESCRIPTOR flat = {shape->Width, shape->Height, 0, shape->Format, shape->NumChannels, 0};
  return pf_cuArray3DCreate(handle, &flat);
}

inline hipError_t pf_cuArrayDestroy(hipArray_t handle) { return pf_cudaFreeArray(handle); }

inline hipError_t pf_cuMemcpy2D(const hip_Memcpy2D* copy) { return portfarm::copy_box(copy, nullptr); }
inline hipError_t pf_cuMemcpy2DUnaligned(const hip_Memcpy2D* copy) { return pf_cuMemcpy2D(copy); }
inline hipError_t pf_cuMemcpy3D(const HIP_MEMCPY3D* copy) { return portfarm::copy_box(copy, nullptr); }
inline hipError_t pf_cuMemcpy2DAsync(const hip_Memcpy2D* copy, hipStream_t stream) {
  return portfarm::copy_box(copy, &stream);
}
inline hipError_t pf_cuMemcpy3DAsync(const HIP_MEMCPY3D* copy, hipStream_t stream) {
  return portfarm::copy_box(copy, &stream);
}

inline hipError_t pf_cuMemcpyHtoA(hipArray_t target, size_t offset, const void* source, size_t bytes) {
  return pf_cudaMemcpyToArray(target, offset, 0, source, bytes, hipMemcpyHostToDevice);
}
inline hipError_t pf_cuMemcpyAtoH(void* target, hipArray_t source, size_t offset, size_t bytes) {
  return pf_cudaMemcpyFromArray(target, source, offset, 0, bytes, hipMemcpyDeviceToHost);
}

inline hipError_t pf_cuTexObjectCreate(hipTextureObject_t* handle, const HIP_RESOURCE_DESC* resource,
                                       const HIP_TEXTURE_DESC* sampling, const HIP_RESOURCE_VIEW_DESC* view) {
  if (!resource || !sampling) return hipErrorInvalidValue;
  if (view) return hipErrorNotSupported;
  const hipResourceDesc memory = portfarm::runtime_form(*resource);
  const hipTextureDesc reading = portfarm::runtime_form(*sampling);
  return pf_cudaCreateTextureObject(handle, &memory, &reading, nullptr);
}

inline hipError_t pf_cuSurfObjectCreate(hipSurfaceObject_t* handle, const HIP_RESOURCE_DESC* resource) {
  if (!resource) return hipErrorInvalidValue;
  const hipResourceDesc memory = portfarm::runtime_form(*resource);
  return pf_cudaCreateSurfaceObject(handle, &memory);
}

inline hipError_t pf_cuTexObjectDestroy(hipTextureObject_t handle) { return pf_cudaDestroyTextureObject(handle); }
inline hipError_t pf_cuSurfObjectDestroy(hipSurfaceObject_t handle) { return pf_cudaDestroySurfaceObject(handle); }

#endif
