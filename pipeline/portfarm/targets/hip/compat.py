"""The repairs that a compatibility header makes, as a table for the converter to apply."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

INCLUDE_DIR = Path(__file__).resolve().parent / "include"
"""What a port's include path holds. Headers are named relative to it."""


@dataclass(frozen=True)
class Provision:
    """Something CUDA has that one of our headers supplies. A file that uses it includes the header."""

    header: str
    code: str
    """The finding that reports the repair."""
    names: Mapping[str, str] = field(default_factory=dict)
    """Each CUDA identifier's spelling in the port, which is always one identifier too."""
    includes: tuple[str, ...] = ()
    """CUDA's headers that this one stands in for."""
    only_with: frozenset[str] = frozenset()
    """If any, the repair is needed only in a project that mentions one of these identifiers, if only as a member."""


def _expand(patterns: str) -> list[str]:
    """The words of `patterns`, with braces expanded as a shell would: `a{b,c}` is `ab` and `ac`."""
    names: list[str] = []
    for word in patterns.split():
        if braces := re.search(r"\{([^{}]*)\}", word):
            before, after = word[: braces.start()], word[braces.end() :]
            names += _expand(" ".join(before + choice + after for choice in braces[1].split(",")))
        else:
            names.append(word)
    return names


def _renamed(patterns: str) -> dict[str, str]:
    """Names that HIP gives another meaning."""
    return {name: "pf_" + name.lstrip("_") for name in _expand(patterns)}


def _kept(patterns: str) -> dict[str, str]:
    """Names that HIP lacks, which the header can simply define."""
    return {name: name for name in _expand(patterns)}


def _overloaded(patterns: str) -> dict[str, str]:
    """Calls that HIP has, but not in every form."""
    return {name: "hip" + name.removeprefix("cuda") for name in _expand(patterns)}


def _headers(patterns: str) -> tuple[str, ...]:
    return tuple(_expand(patterns))


def _any_of(patterns: str) -> frozenset[str]:
    return frozenset(_expand(patterns))


_ROUNDING = "{rn,rz,ru,rd}"
_DEVICE_QUERIES = _renamed("cudaGetDeviceProperties {cuda,cu}DeviceGetAttribute")
_CUB_WARP_NAMES = _expand("Warp{Reduce,Scan,Load,Store,Exchange,MergeSort,Id} LaneId")

_WARPS = (
    Provision("portfarm/warp.h", "PF002", _renamed("__shfl{,_up,_down,_xor}{,_sync}")),
    Provision(
        "portfarm/warp.h",
        "PF003",
        _renamed("__{any,all}{,_sync} __uni_sync __syncwarp __reduce_{add,min,max,and,or,xor}_sync"),
    ),
    Provision("portfarm/warp.h", "PF004", _renamed("__ballot{,_sync} __activemask __match_{any,all}_sync")),
    Provision("portfarm/warp.h", "PF011", _renamed("warpSize")),
    Provision(
        "portfarm/device_query.h",
        "PF008",
        _DEVICE_QUERIES,
        only_with=_any_of("warpSize cudaDevAttrWarpSize CU_DEVICE_ATTRIBUTE_WARP_SIZE"),
    ),
    Provision(
        "portfarm/device_query.h",
        "PF027",
        _DEVICE_QUERIES,
        only_with=_any_of("minor cudaDevAttrComputeCapabilityMinor CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR"),
    ),
    Provision("portfarm/cub_warp.h", "PF015", {f"cub::{name}": f"pf_{name}" for name in _CUB_WARP_NAMES}),
    Provision(
        "portfarm/cub_warp.h",
        "PF015",
        {f"cub::{name}": f"pf_{name}" for name in ("BlockLoad", "BlockStore")},
        only_with=_any_of("BLOCK_{LOAD,STORE}_WARP_TRANSPOSE{,_TIMESLICED}"),
    ),
    Provision("portfarm/groups.h", "PF023", _renamed("cooperative_groups"), _headers("cooperative_groups.h")),
    Provision("portfarm/collectives.h", "PF023", includes=_headers("cooperative_groups/{reduce,scan,memcpy_async}.h")),
)

_INTRINSICS = (
    Provision(
        "portfarm/integers.h",
        "PF038",
        _renamed("__{popc,ffs}{,ll} __fns __sad __umul24 __byte_perm") | _kept("{u,ll,ull}{min,max}"),
    ),
    Provision(
        "portfarm/simd.h",
        "PF038",
        _kept(
            """
            __v{add,sub}{,ss,us}{2,4} __v{min,max,absdiff,sad,avg}{s,u}{2,4} __vhaddu{2,4} __v{neg,abs}{,ss}{2,4}
            __v{cmp,set}{eq,ne,{lt,le,gt,ge}{s,u}}{2,4} __dp4a __dp2a_{lo,hi}
            __vi{{min,max}3,{add,b}{min,max}}_{s,u}{32,16x2} __vi{{min,max}{,3},add{min,max}}_s{32,16x2}_relu
            """
        ),
    ),
    Provision(
        "portfarm/rounding.h",
        "PF038",
        _renamed("__{{f,d}{add,sub,mul,div,rcp,sqrt},fma,fmaf,fmaf_ieee}_" + _ROUNDING + " __frsqrt_rn"),
    ),
    Provision(
        "portfarm/conversions.h", "PF038", _renamed("__saturatef __{float,double}2{int,uint,ll,ull}_" + _ROUNDING)
    ),
    Provision("portfarm/memory.h", "PF038", _renamed("__ld{ca,cg,cs,lu,cv} __st{wb,cg,cs,wt}")),
    Provision("portfarm/memory.h", "PF038", _kept("__ldg"), only_with=_any_of("ushort4")),
    Provision(
        "portfarm/atomics.h",
        "PF038",
        _kept("atomic{Add,Sub,Min,Max,And,Or,Xor,Exch,CAS}_block atomic{Inc,Dec}_{block,system}"),
    ),
    Provision("portfarm/atomics.h", "PF038", _kept("atomicCAS"), only_with=_any_of("short ushort uint16_t")),
    Provision(
        "portfarm/system.h",
        "PF038",
        _renamed("__trap __brkpt __nanosleep") | _kept("__is{Shared,Global,Local} __grid_constant__"),
    ),
    Provision(
        "portfarm/ptx_address.h", "PF038", _kept("__cvta_{generic_to_{shared,global},{shared,global}_to_generic}")
    ),
    Provision("portfarm/host_math.h", "PF038", _kept("{erfinv,erfcinv,normcdf,normcdfinv,rcbrt}{,f} sincos")),
    Provision("portfarm/complex.h", "PF026", _renamed("cuC{abs,div}{,f}")),
)

_SMALL_FLOATS = (
    Provision("portfarm/fp16.h", "PF038", _kept("{,__}nv_half{,2} __nv_half{,2}_raw")),
    Provision(
        "portfarm/fp16.h",
        "PF038",
        _kept("atomicAdd"),
        only_with=_any_of("__half{,2} half2 __half2float __float2half{,_rn} __h{add,mul} cuda_fp16.h"),
    ),
    Provision(
        "portfarm/bf16.h",
        "PF012",
        _kept(
            """
            {,__}nv_bfloat16{,2} __nv_bfloat16{,2}_raw make_bfloat162 __float2bfloat16{,2}_rn __floats2bfloat162_rn
            CUDART_{ZERO,NEG_ZERO,MIN_DENORM,ONE,MAX_NORMAL,INF,NAN}_BF16
            """
        ),
        _headers("cuda_bf16.h"),
    ),
    Provision(
        "portfarm/float16_conversions.h",
        "PF038",
        _renamed("__{half,bfloat16}2{,u}{short,int,ll}_" + _ROUNDING)
        | _renamed("__{,u}{short,int,ll}2{half,bfloat16}_" + _ROUNDING)
        | _renamed("__{half,bfloat16}2{,u}char_rz __float2{half,bfloat16}_{rz,ru,rd} __double2{half,bfloat16}"),
    ),
    Provision(
        "portfarm/float16_math.h",
        "PF038",
        _renamed(
            """
            __h{eq,ne,lt,le,gt,ge}{,u}2{,_mask} __hb{eq,ne,lt,le,gt,ge}{,u}2 __hne __hisinf __hisnan2
            __h{min,max}{,2}{,_nan} __h{add,sub,mul}{,2}_{rn,sat} __hfma{,2}_{sat,relu} __hcmadd
            """
        )
        | _kept("h{,2}tanh{,_approx}"),
    ),
    Provision("portfarm/float16_math.h", "PF038", _renamed("__hfma{,2}"), only_with=_any_of("{,__}nv_bfloat16{,2}")),
    Provision(
        "portfarm/fp8.h",
        "PF025",
        _kept(
            """
            __nv_fp8{,x2,x4}_{e4m3,e5m2,storage_t} __nv_fp8_interpretation_t __nv_saturation_t
            __NV_{E4M3,E5M2,NOSAT,SATFINITE} __nv_cvt_fp8_to_halfraw __nv_cvt_fp8x2_to_halfraw2
            __nv_cvt_{float,double,halfraw,bfloat16raw}{_to_fp8,2_to_fp8x2}
            """
        ),
        _headers("cuda_fp8.h"),
    ),
)

_TEXTURES = (
    Provision(
        "portfarm/arrays.h",
        "PF034",
        _renamed(
            """
            cudaMalloc{,3D}Array cudaFreeArray cudaArrayGetInfo cudaGetChannelDesc
            cudaMemcpy{To,From}Array cudaMemcpy2D{To,From}Array{,Async} cudaMemcpy2DArrayToArray
            """
        ),
    ),
    Provision(
        "portfarm/arrays.h", "PF034", _renamed("cudaMemcpy3D{,Async}"), only_with=_any_of("cudaMalloc{,3D}Array")
    ),
    Provision("portfarm/texture_objects.h", "PF034", _renamed("cuda{Create,Destroy}{Texture,Surface}Object")),
    Provision(
        "portfarm/driver_textures.h",
        "PF034",
        _renamed("cuArray{Create,3DCreate,Destroy} cu{Tex,Surf}Object{Create,Destroy} cuMemcpy{HtoA,AtoH}")
        | _renamed("cuMemcpy{2D,3D}{,Async} cuMemcpy2DUnaligned"),
    ),
    Provision("portfarm/texture.h", "PF034", _renamed("tex{1D,2D}{,Layered} tex{1Dfetch,2Dgather,3D,Cubemap}")),
    Provision("portfarm/surface.h", "PF034", _renamed("surf{{1D,2D}{,Layered},3D}{read,write}")),
)

_TOOLKIT = (
    Provision(
        "portfarm/nvtx.h",
        "PF012",
        _kept(
            """
            nvtx{Mark,RangePush,RangeStart}{,A,Ex} nvtxRange{Pop,End,Id_t} nvtxEventAttributes_t nvtxInitialize
            nvtxName{Category,OsThread,CudaDevice,CudaStream,CudaEvent}{,A} nvtx{Domain,String}Handle_t
            nvtxDomain{CreateA,Destroy,RegisterStringA,MarkEx,RangePushEx,RangePop,RangeStartEx,RangeEnd}
            """
        ),
        _headers("{,nvtx3/}nvToolsExt{,Cuda,CudaRt}.h nvtx3/nvtx3.hpp"),
    ),
    Provision(
        "portfarm/profiler.h",
        "PF049",
        _renamed("{cuda,cu}Profiler{Start,Stop}"),
        _headers("cuda_profiler_api.h cudaProfiler.h"),
    ),
    Provision(
        "portfarm/copy.h",
        "PF023",
        _kept("__pipeline_{memcpy_async,commit,wait_prior}"),
        _headers("cuda_pipeline{,_primitives}.h"),
    ),
    Provision(
        "portfarm/cuda_std.h",
        "PF030",
        includes=_headers(
            """
            cuda/functional cuda/std/c{assert,float,limits,math,stddef,stdint,stdlib}
            cuda/std/{array,bit,complex,functional,initializer_list,iterator,limits,optional,tuple,type_traits,utility}
            """
        ),
    ),
    Provision("portfarm/cuda_atomic.h", "PF030", includes=_headers("cuda/{,std/}atomic")),
    Provision("portfarm/cuda_barrier.h", "PF030", includes=_headers("cuda/{barrier,pipeline}")),
)

_RUNTIME = (
    Provision(
        "portfarm/runtime.h",
        "PF038",
        _renamed("cudaLaunchKernelEx cudaStreamSetAttribute cudaCtxResetPersistingL2Cache cudaMemLocationTypeHost")
        | _kept(
            """
            cudaSharedmemCarveout{Default,MaxL1,MaxShared} cudaLimit{PersistingL2CacheSize,MaxL2FetchGranularity}
            cudaGridDependencySynchronize cudaTriggerProgrammaticLaunchCompletion CUDA{,RT}_CB
            """
        )
        | _overloaded(
            """
            cudaGraphInstantiate{,WithFlags} cudaHostGetDevicePointer cudaMemcpy{To,From}SymbolAsync
            cudaLaunchCooperativeKernel cuda{Signal,Wait}ExternalSemaphoresAsync cudaUserObjectCreate
            """
        ),
    ),
    Provision(
        "portfarm/runtime.h",
        "PF038",
        _kept(
            """
            cudaLaunchConfig_t cudaLaunchAttribute{,ID,Value}
            cudaStreamAttr{ID,Value} cudaStreamAttributeAccessPolicyWindow
            cudaLaunchAttribute{Ignore,AccessPolicyWindow,Cooperative,ProgrammaticStreamSerialization,Priority}
            """
        ),
        only_with=_any_of("cudaLaunchKernelEx cudaStreamSetAttribute"),
    ),
    Provision(
        "portfarm/runtime.h",
        "PF038",
        _renamed("cudaDeviceSetLimit"),
        only_with=_any_of("cudaLimit{PersistingL2CacheSize,MaxL2FetchGranularity}"),
    ),
    Provision(
        "portfarm/runtime.h",
        "PF038",
        _overloaded("cudaMemPrefetchAsync cudaMemAdvise"),
        only_with=_any_of("cudaMemLocation{,TypeDevice,TypeHost}"),
    ),
)

_DRIVER = (
    Provision(
        "portfarm/driver.h",
        "PF038",
        _renamed(
            """
            CUctxCreateParams cuCtx{Create,PopCurrent,Synchronize} cuMemcpyHtoD{,Async}
            cuOccupancyMaxPotentialBlockSize cuFuncSet{Attribute,CacheConfig}
            """
        ),
    ),
    Provision("portfarm/rtc.h", "PF048", _renamed("nvrtc{Create,Compile}Program nvrtcGet{CUBIN,CUBINSize}")),
)

PROVISIONS: tuple[Provision, ...] = (*_WARPS, *_INTRINSICS, *_SMALL_FLOATS, *_TEXTURES, *_TOOLKIT, *_RUNTIME, *_DRIVER)
