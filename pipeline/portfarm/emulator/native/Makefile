# Builds the emulator in the current folder, inside a ROCm toolchain that has LLVM's headers:
#   make -f SOURCES/Makefile runtime     lib/libamdhip64.so, and capture.so, the compiler plugin
#   make -f SOURCES/Makefile libraries   after that, stand-ins in lib/ for the vendor's other libraries
# With VENDOR=cuda it is lib/libcudart.so, and cuda/survey.sh must have run here, inside the CUDA toolchain.

VENDOR := hip
SOURCES := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
LLVM := $(shell hipconfig --hipclangpath)
CXX := $(LLVM)/clang++

# OTHERS have prebuilt kernels. Where the toolchain has one, each of its functions is a named gap, but
# for those in the blas folder.
ifeq ($(VENDOR),cuda)
RUNTIME := cudart
OTHERS := $(filter-out cudart,$(patsubst toolkit/lib%.txt,%,$(wildcard toolkit/lib*.txt)))
describe = cat toolkit/lib$(1).txt
VENDOR_FLAGS := -DPORTFARM_CUDA -idirafter toolkit/include
FOREIGN := amdgcn
EXTRA_OBJECTS := ptx.o
else
HIP := $(shell hipconfig --path)
real = $(firstword $(wildcard $(HIP)/lib/lib$(1).so $(HIP)/lib/*/lib$(1).so))
RUNTIME := amdhip64
OTHERS := hipblas hipblaslt hipfft hipsolver hipsparse MIOpen rccl rocblas rocfft rocsparse
OTHERS := $(foreach name,$(OTHERS),$(if $(call real,$(name)),$(name)))
describe = ($(LLVM)/llvm-objdump -p $(call real,$(1)); $(LLVM)/llvm-nm -D --defined-only $(call real,$(1)))
VENDOR_FLAGS := -D__HIP_PLATFORM_AMD__ -idirafter $(HIP)/include
FOREIGN := ptx
PLUGIN := capture.so
endif

SONAME = $(shell $(call describe,$(@F:lib%.so=%)) | awk '$$1 == "SONAME" { print $$2 }')
LINK = $(CXX) -shared -fPIC -fuse-ld=lld -Wl,-soname,$(SONAME),-z,defs -o $@

CXXFLAGS := -std=c++20 -Wall -Wextra -Werror -Wno-deprecated-declarations -fPIC -fno-exceptions -fvisibility=hidden -iquote $(SOURCES)
CXXFLAGS += $(VENDOR_FLAGS)
LLVM_FLAGS := -O1 -fno-rtti -isystem $(shell $(LLVM)/llvm-config --includedir)
LLVM_LIBS := $(shell $(LLVM)/llvm-config --ldflags --libs) -Wl,-rpath,$(shell $(LLVM)/llvm-config --libdir)
API_FLAGS := -O1 -iquote . -iquote $(SOURCES)/$(VENDOR)
HEADERS := $(wildcard $(SOURCES)/*.h $(SOURCES)/*/*.h)

# A folder is compiled as one unit, since most of the time goes into reading headers.
folder = $(wildcard $(SOURCES)/$(1)/*.cpp) $(HEADERS)
UNIT = $(addprefix -include ,$(filter %.cpp,$^)) -x c++ /dev/null

.DELETE_ON_ERROR:
.PHONY: runtime libraries
runtime: lib/lib$(RUNTIME).so $(PLUGIN)
libraries: $(OTHERS:%=lib/lib%.so)

capture.so: $(SOURCES)/capture/plugin.cpp $(SOURCES)/capture/format.h
	$(CXX) $(CXXFLAGS) $(LLVM_FLAGS) -O0 -shared $< -o $@

builtins.bc: $(filter-out $(SOURCES)/device/$(FOREIGN)_%,$(call folder,device))
	$(CXX) $(CXXFLAGS) -O2 -fvisibility=default -fno-math-errno -ffp-contract=off -fno-vectorize -fno-slp-vectorize \
	  -fno-unroll-loops -fno-stack-protector -Xclang -no-enable-noundef-analysis -emit-llvm -c $(UNIT) -o $@

lower.o: $(call folder,lower) builtins.bc
	$(CXX) $(CXXFLAGS) $(LLVM_FLAGS) -c $(UNIT) -o $@

ptx.o: $(call folder,ptx)
	$(CXX) $(CXXFLAGS) $(LLVM_FLAGS) -O0 -fexceptions -c $(UNIT) -o $@

engine.o: $(call folder,engine)
	$(CXX) $(CXXFLAGS) -O2 -c $(UNIT) -o $@

names.h: $(call folder,runtime) $(call folder,blas)
	grep -ohE '\<gpu[A-Z]\w*' $^ | sort -u | sed -E 's/gpu(.*)/#ifndef &\n#define & $(VENDOR)\1\n#endif/' > $@

api.o: $(call folder,runtime) $(call folder,$(VENDOR)) names.h
	$(CXX) $(CXXFLAGS) $(API_FLAGS) -c $(UNIT) -o $@

blas.o: $(call folder,blas) names.h
	$(CXX) $(CXXFLAGS) $(API_FLAGS) -c $(UNIT) -o $@

# Writes NAME.c and NAME.ld for the real library $(1).
stubs = ($(call describe,$(1)); $(if $(filter blas.o,$^),$(LLVM)/llvm-nm blas.o)) | awk -v out=$(1) -f $(SOURCES)/runtime/exports.awk

# Compiled kernels find the maths library and the compiler's helpers through this library's own dependencies.
lib/lib$(RUNTIME).so: lower.o $(EXTRA_OBJECTS) engine.o api.o $(SOURCES)/runtime/exports.awk
	mkdir -p lib
	$(call stubs,$(RUNTIME))
	$(LINK) -x c $(RUNTIME).c -x none $(RUNTIME).ld $(filter %.o,$^) $(LLVM_LIBS) -Wl,-z,nodelete,-Bsymbolic
	ln -sf $(@F) lib/$(SONAME)

lib/libcublas.so lib/libhipblas.so: blas.o
lib/lib%.so:
	$(call stubs,$*)
	$(LINK) -x c $*.c -x none $*.ld $(filter %.o,$^) -Llib -l$(RUNTIME)
	ln -sf $(@F) lib/$(SONAME)
