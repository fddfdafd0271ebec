# Builds the model's parts into made/, inside a ROCm toolchain that has LLVM's headers. The current folder holds
# native/, toolkit/, and probe/ for the trace.

LLVM := $(shell hipconfig --hipclangpath)
CXX := $(LLVM)/clang++
CXXFLAGS := -std=c++20 -fPIC -Wall -Wextra -Werror
COMPILE := $(CXX) $(CXXFLAGS) -O2 -fno-strict-aliasing -fno-math-errno -ffp-contract=off -I. -Itoolkit/include
OBJECTS := $(patsubst native/%.cpp,%.o,$(filter-out native/plugin.cpp,$(wildcard native/*.cpp)))
# CANN's other libraries that projects link. All that the model has of them is in libascendcl.
OTHERS := acl_rt runtime ascendc_runtime tiling_api platform register graph_base ascendalog unified_dlog c_sec

made/commands:
	mkdir -p made/bin made/lib64
	ln -sf $(CXX) made/bin/clang++
	install toolkit/bisheng.py made/bin/bisheng
	for name in $(OTHERS); do echo 'INPUT(-lascendcl)' >made/lib64/lib$$name.so; done

made/lib64/plugin.so: native/plugin.cpp
	mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -O0 -fno-rtti -isystem $(LLVM)/../include -Itoolkit/include -shared $< -o $@

made/lib64/libascendcl.so: $(OBJECTS)
	mkdir -p $(@D)
	$(CXX) -shared -Wl,-soname,libascendcl.so,-Bsymbolic-functions,-z,defs,-z,nodelete $^ -o $@

%.o: native/%.cpp shared.pch
	$(COMPILE) -include-pch shared.pch -c $< -o $@

shared.pch: native/memory.h
	$(COMPILE) -x c++-header $< -o $@
