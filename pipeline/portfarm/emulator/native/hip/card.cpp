// One MI300X.
#include <climits>
#include <cstdio>
#include <cstring>

#include "abi.h"
#include "engine/trace.h"
#include "runtime/api.h"

namespace portfarm {
namespace {

hipDeviceProp_t mi300x() {
  hipDeviceProp_t card = {};
  strcpy(card.name, "AMD Instinct MI300X");
  strcpy(card.gcnArchName, "gfx942:sramecc+:xnack-");
  card.major = 9;
  card.minor = 4;
  card.multiProcessorCount = 304;
  card.warpSize = kLanes;
  card.clockRate = 2'100'000;
  card.clockInstructionRate = 1'000'000;
  card.maxThreadsPerBlock = card.maxThreadsDim[0] = card.maxThreadsDim[1] = card.maxThreadsDim[2] = 1024;
  card.maxGridSize[0] = INT_MAX;
  card.maxGridSize[1] = card.maxGridSize[2] = 65536;
  card.maxThreadsPerMultiProcessor = 2048;
  card.maxBlocksPerMultiProcessor = card.maxThreadsPerMultiProcessor / card.maxThreadsPerBlock;
  card.regsPerBlock = card.regsPerMultiprocessor = 65536;
  card.sharedMemPerBlock = card.sharedMemPerBlockOptin = kSharedLimit;
  card.sharedMemPerMultiprocessor = card.maxSharedMemoryPerMultiProcessor = kSharedLimit;
  card.totalGlobalMem = size_t(192) << 30;
  card.totalConstMem = card.memPitch = INT_MAX;
  card.memoryClockRate = 1'300'000;
  card.memoryBusWidth = 8192;
  card.l2CacheSize = card.persistingL2CacheMaxSize = 4 << 20;
  card.textureAlignment = card.texturePitchAlignment = card.surfaceAlignment = 256;
  card.singleToDoublePrecisionPerfRatio = 1;
  card.asyncEngineCount = 8;
  card.deviceOverlap = card.concurrentKernels = card.cooperativeLaunch = card.streamPrioritiesSupported = 1;
  card.canMapHostMemory = card.unifiedAddressing = card.managedMemory = card.concurrentManagedAccess = 1;
  card.hostRegisterSupported = card.canUseHostPointerForRegisteredMem = card.hostNativeAtomicSupported = 1;
  card.globalL1CacheSupported = card.localL1CacheSupported = card.memoryPoolsSupported = 1;
  card.ECCEnabled = card.isLargeBar = 1;
  hipDeviceArch_t& arch = card.arch;
  arch.hasGlobalInt32Atomics = arch.hasGlobalInt64Atomics = arch.hasGlobalFloatAtomicExch = arch.hasFloatAtomicAdd = 1;
  arch.hasSharedInt32Atomics = arch.hasSharedInt64Atomics = arch.hasSharedFloatAtomicExch = arch.hasDoubles = 1;
  arch.hasWarpVote = arch.hasWarpBallot = arch.hasWarpShuffle = arch.hasThreadFenceSystem = arch.has3dGrid = 1;
  return card;
}

}  // namespace

const hipDeviceProp_t& deviceProperties() {
  static const hipDeviceProp_t card = mi300x();
  return card;
}

int attributeOf(const hipDeviceProp_t& card, hipDeviceAttribute_t attribute) {
  switch (attribute) {
    case hipDeviceAttributeEccEnabled: return card.ECCEnabled;
    case hipDeviceAttributeAccessPolicyMaxWindowSize: return card.accessPolicyMaxWindowSize;
    case hipDeviceAttributeAsyncEngineCount: return card.asyncEngineCount;
    case hipDeviceAttributeCanMapHostMemory: return card.canMapHostMemory;
    case hipDeviceAttributeCanUseHostPointerForRegisteredMem: return card.canUseHostPointerForRegisteredMem;
    case hipDeviceAttributeClockRate: return card.clockRate;
    case hipDeviceAttributeClockInstructionRate: return card.clockInstructionRate;
    case hipDeviceAttributeComputeMode: return card.computeMode;
    case hipDeviceAttributeComputePreemptionSupported: return card.computePreemptionSupported;
    case hipDeviceAttributeComputeCapabilityMajor: return card.major;
    case hipDeviceAttributeComputeCapabilityMinor: return card.minor;
    case hipDeviceAttributeConcurrentKernels: return card.concurrentKernels;
    case hipDeviceAttributeConcurrentManagedAccess: return card.concurrentManagedAccess;
    case hipDeviceAttributeCooperativeLaunch: return card.cooperativeLaunch;
    case hipDeviceAttributeCooperativeMultiDeviceLaunch: return card.cooperativeMultiDeviceLaunch;
    case hipDeviceAttributeDeviceOverlap: return card.deviceOverlap;
    case hipDeviceAttributeDirectManagedMemAccessFromHost: return card.directManagedMemAccessFromHost;
    case hipDeviceAttributeGlobalL1CacheSupported: return card.globalL1CacheSupported;
    case hipDeviceAttributeLocalL1CacheSupported: return card.localL1CacheSupported;
    case hipDeviceAttributeHostNativeAtomicSupported: return card.hostNativeAtomicSupported;
    case hipDeviceAttributeHostRegisterSupported: return card.hostRegisterSupported;
    case hipDeviceAttributeIntegrated: return card.integrated;
    case hipDeviceAttributeIsLargeBar: return card.isLargeBar;
    case hipDeviceAttributeIsMultiGpuBoard: return card.isMultiGpuBoard;
    case hipDeviceAttributeAsicRevision: return card.asicRevision;
    case hipDeviceAttributeKernelExecTimeout: return card.kernelExecTimeoutEnabled;
    case hipDeviceAttributeL2CacheSize: return card.l2CacheSize;
    case hipDeviceAttributeManagedMemory: return card.managedMemory;
    case hipDeviceAttributeMaxBlocksPerMultiProcessor: return card.maxBlocksPerMultiProcessor;
    case hipDeviceAttributeMaxBlockDimX: return card.maxThreadsDim[0];
    case hipDeviceAttributeMaxBlockDimY: return card.maxThreadsDim[1];
    case hipDeviceAttributeMaxBlockDimZ: return card.maxThreadsDim[2];
    case hipDeviceAttributeMaxGridDimX: return card.maxGridSize[0];
    case hipDeviceAttributeMaxGridDimY: return card.maxGridSize[1];
    case hipDeviceAttributeMaxGridDimZ: return card.maxGridSize[2];
    case hipDeviceAttributeMaxThreadsPerBlock: return card.maxThreadsPerBlock;
    case hipDeviceAttributeMaxThreadsPerMultiProcessor: return card.maxThreadsPerMultiProcessor;
    case hipDeviceAttributeMaxPitch: return card.memPitch;
    case hipDeviceAttributeMemoryBusWidth: return card.memoryBusWidth;
    case hipDeviceAttributeMemoryClockRate: return card.memoryClockRate;
    case hipDeviceAttributeMemoryPoolsSupported: return card.memoryPoolsSupported;
    case hipDeviceAttributeMultiprocessorCount: return card.multiProcessorCount;
    case hipDeviceAttributePhysicalMultiProcessorCount: return card.multiProcessorCount;
    case hipDeviceAttributePageableMemoryAccess: return card.pageableMemoryAccess;
    case hipDeviceAttributePageableMemoryAccessUsesHostPageTables: return card.pageableMemoryAccessUsesHostPageTables;
    case hipDeviceAttributePciBusId: return card.pciBusID;
    case hipDeviceAttributePciDeviceId: return card.pciDeviceID;
    case hipDeviceAttributePersistingL2CacheMaxSize: return card.persistingL2CacheMaxSize;
    case hipDeviceAttributeMaxRegistersPerBlock: return card.regsPerBlock;
    case hipDeviceAttributeMaxRegistersPerMultiprocessor: return card.regsPerMultiprocessor;
    case hipDeviceAttributeReservedSharedMemPerBlock: return card.reservedSharedMemPerBlock;
    case hipDeviceAttributeMaxSharedMemoryPerBlock: return card.sharedMemPerBlock;
    case hipDeviceAttributeSharedMemPerBlockOptin: return card.sharedMemPerBlockOptin;
    case hipDeviceAttributeSharedMemPerMultiprocessor: return card.sharedMemPerMultiprocessor;
    case hipDeviceAttributeMaxSharedMemoryPerMultiprocessor: return card.maxSharedMemoryPerMultiProcessor;
    case hipDeviceAttributeSingleToDoublePrecisionPerfRatio: return card.singleToDoublePrecisionPerfRatio;
    case hipDeviceAttributeStreamPrioritiesSupported: return card.streamPrioritiesSupported;
    case hipDeviceAttributeTccDriver: return card.tccDriver;
    case hipDeviceAttributeTextureAlignment: return card.textureAlignment;
    case hipDeviceAttributeTexturePitchAlignment: return card.texturePitchAlignment;
    case hipDeviceAttributeTotalConstantMemory: return card.totalConstMem;
    case hipDeviceAttributeUnifiedAddressing: return card.unifiedAddressing;
    case hipDeviceAttributeWarpSize: return card.warpSize;
    case hipDeviceAttributePciDomainID: return card.pciDomainID;
    case hipDeviceAttributeWallClockRate: return 100'000;
    case hipDeviceAttributeImageSupport:
    case hipDeviceAttributeCanUseStreamWaitValue: return 0;
    case hipDeviceAttributeVirtualMemoryManagementSupported: return 1;
    default: gap("the emulator lacks hipDeviceGetAttribute for attribute " + std::to_string(attribute));
  }
}

}  // namespace portfarm

using namespace portfarm;

hipError_t hipInit(unsigned) { return checkDevice(0); }
hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) { return giveFor(ordinal, device, ordinal); }
hipError_t hipDeviceComputeCapability(int* major, int* minor, hipDevice_t device) {
  const hipError_t error = giveFor(device, major, deviceProperties().major);
  return error ? error : give(minor, deviceProperties().minor);
}

hipError_t hipDeviceGetName(char* name, int length, hipDevice_t device) {
  return giveText(device, name, length, deviceProperties().name);
}
hipError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t device) {
  return giveFor(device, uuid, deviceProperties().uuid);
}
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device) {
  return giveFor(device, bytes, deviceProperties().totalGlobalMem);
}
// As in ROCm, with no profiler attached.
hipError_t hipProfilerStart() { return report(hipErrorNotSupported); }
hipError_t hipProfilerStop() { return report(hipErrorNotSupported); }

int hipGetStreamDeviceId(hipStream_t stream) {
  int device;
  return hipStreamGetDevice(stream, &device) ? -1 : device;
}
