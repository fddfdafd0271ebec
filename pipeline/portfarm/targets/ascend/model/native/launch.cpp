// Runs a kernel on each core in turn. A core is a fibre, which gives way only at SyncAll.
#include <link.h>
#include <ucontext.h>

#include <memory>

#include "acl/acl.h"
#include "chip.h"
#include "memory.h"
#include "probe/trace.h"

extern "C" {
int64_t portfarm_ascend_block, portfarm_ascend_blocks;
}

namespace portfarm::ascend {
namespace {

constexpr size_t kStackBytes = 1 << 20;
constexpr uint32_t kMostBlocks = 65535;

struct Fibre : Core {
  ucontext_t context;
  bool finished;
  alignas(16) char stack[kStackBytes];
};

struct Request {
  uint32_t blocks;
  uint64_t second;
  void* stream;
};

thread_local std::vector<Request> requests;
thread_local aclError launchStatus;
std::vector<Fibre*>& spareFibres = *new std::vector<Fibre*>;
std::vector<Range>& images = *new std::vector<Range>;
ucontext_t scheduler;
void (*entry)(void*);
void* arguments;

void runCore() {
  entry(arguments);
  core->finish();
  static_cast<Fibre*>(core)->finished = true;
}

Fibre* startCore(uint32_t number) {
  if (spareFibres.empty()) spareFibres.push_back(new Fibre);
  Fibre* fibre = spareFibres.back();
  spareFibres.pop_back();
  static_cast<CoreState&>(*fibre) = {};
  const uint32_t perBlock = launch.cubes + launch.vectors, place = number % perBlock;
  fibre->number = number;
  fibre->block = number / perBlock;
  fibre->cube = place < launch.cubes;
  fibre->subBlock = fibre->cube ? 0 : place - launch.cubes;
  fibre->finished = false;
  getcontext(&fibre->context);
  fibre->context.uc_stack = {fibre->stack, 0, kStackBytes};
  fibre->context.uc_link = &scheduler;
  makecontext(&fibre->context, runCore, 0);
  return fibre;
}

uint32_t physicalBlocks() { return chip().cubeCores * (launch.cubes ? 1 : 2); }

void runCores() {
  const uint32_t perBlock = launch.cubes + launch.vectors;
  std::vector<uint64_t> loads(std::min(launch.blocks, physicalBlocks()) * perBlock);
  std::vector<Fibre*> waiting;
  std::optional<uint32_t> ended[2];  // A core of each kind that has returned.
  Work total;
  auto resume = [&](Fibre* fibre) {
    core = fibre;
    portfarm_ascend_block = fibre->block;
    swapcontext(&scheduler, &fibre->context);
    fibre->work.scalarOperations += std::exchange(portfarm_ascend_scalars, 0);
    if (!fibre->finished) return waiting.push_back(fibre);
    total += fibre->work;
    loads[fibre->number % loads.size()] += fibre->work.load();
    ended[fibre->cube] = fibre->number;
    spareFibres.push_back(fibre);
  };
  portfarm_ascend_scalars = 0;
  for (uint32_t number = 0; number < launch.blocks * perBlock; ++number) resume(startCore(number));
  while (!waiting.empty()) {
    for (Fibre* fibre : waiting) {
      const std::optional<uint32_t> absent = ended[fibre->cube] ? ended[fibre->cube] : ended[false];
      if (!absent) continue;
      core = fibre;
      portfarm_ascend_site = fibre->waitsAt;
      fault("synchronisation", "SyncAll hangs, as %s has returned", coreName(*absent).c_str());
    }
    launch.epoch += 1;
    for (Fibre* fibre : std::exchange(waiting, {})) resume(fibre);
  }
  core = nullptr;
  // In a mixed kernel one kind of core may only serve the other, so an idle kind is left out of the balance.
  uint64_t byKind[2] = {};
  for (size_t i = 0; i < loads.size(); ++i) byKind[i % perBlock < launch.cubes] += loads[i];
  const uint32_t busy = (byKind[true] ? launch.cubes : 0) + (byKind[false] ? launch.vectors : 0);
  countLaunch(launch.kernel, loads.size() / perBlock * (busy ? busy : perBlock), total, std::ranges::max(loads));
}

const char* refusal(const Request& request) {
  if (!hasDevice()) return "the thread has no device: call aclrtSetDevice first";
  if (!request.blocks || request.blocks > kMostBlocks) return "the number of blocks must be from 1 to 65535";
  return streamOf(request.stream) ? nullptr : "there is no such stream";
}

}  // namespace

int64_t blockIndex() { return running().cube ? core->block : core->block * launch.vectors + core->subBlock; }
int64_t blockCount() { return launch.blocks; }
int64_t subBlockIndex() { return running().subBlock; }
int64_t subBlockCount() { return running().cube ? 1 : launch.vectors; }
bool onCubeCore() { return running().cube; }

void* systemWorkspace() { return running().workspace; }

void setWorkspace(void* workspace) {
  if (!running().workspace) core->workspace = workspace;
}

void* userWorkspace(void* whole) {
  char* start = static_cast<char*>(running().workspace ? core->workspace : whole);
  return start ? start + kSystemWorkspaceBytes : nullptr;
}

void checkMeetingPlace(const void* shared, const Local& scratch, int32_t cores) {
  if (running().cube) return;
  if (cores && uint32_t(cores) != launch.blocks * launch.vectors) lacks("SyncAll among only some of the cores");
  const uint32_t size = launch.blocks * kBlockBytes;
  core->forget(core->locate("SyncAll", scratch, 0, size), size);
  const Place place = locateGlobal("SyncAll", shared, size, true);
  if (!place.isDefined(size)) fault("uninitialised", "SyncAll counts in global memory that nothing zeroed");
}

void syncAll(bool vectorsOnly, bool inSoftware) {
  if (running().cube && (vectorsOnly || inSoftware)) return;
  if (!inSoftware && !launch.mixed) {  // Its page forbids this, and yet Huawei's own samples do it.
    warn("synchronisation", "SyncAll needs a mixed type of kernel, such as __mix__(0, 1) or KERNEL_TYPE_MIX_AIV_1_0");
  }
  if (!vectorsOnly && !launch.cubes) fault("synchronisation", "SyncAll<false> hangs, as the kernel has no cube cores");
  if (launch.blocks > physicalBlocks()) {
    fault("synchronisation", "SyncAll hangs, as only %u of the %u blocks run at once", physicalBlocks(), launch.blocks);
  }
  barrier(kPipes);
  core->waitsAt = portfarm_ascend_site;
  swapcontext(&static_cast<Fibre*>(core)->context, &scheduler);
}

bool isKernelsOwn(const void* address) {
  const uintptr_t at = reinterpret_cast<uintptr_t>(address);
  if (at - reinterpret_cast<uintptr_t>(static_cast<Fibre*>(core)->stack) < kStackBytes) return true;
#ifdef __aarch64__
  // There a large argument is passed as a pointer into the launcher's frame.
  if (at - reinterpret_cast<uintptr_t>(arguments) < kStackBytes) return true;
#endif
  auto isConstant = [&] {
    return std::ranges::any_of(images, [&](const Range& image) { return image.meets({at, at + 1}); });
  };
  if (isConstant()) return true;
  images.clear();
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void*) {
        for (int i = 0; i < info->dlpi_phnum; ++i) {
          const auto& part = info->dlpi_phdr[i];
          const uintptr_t start = info->dlpi_addr + part.p_vaddr;
          const bool constant = part.p_type == PT_GNU_RELRO || (part.p_type == PT_LOAD && !(part.p_flags & PF_W));
          if (constant) images.push_back({start, start + part.p_memsz});
        }
        return 0;
      },
      nullptr);
  return isConstant();
}

extern "C" int portfarm_ascend_launch_status() { return launchStatus; }

extern "C" void portfarm_ascend_configure(uint32_t blocks, uint64_t second, void* stream) {
  requests.push_back({blocks, second, stream});
}

// Gives what the kernel sees in place of its argument.
extern "C" void* portfarm_ascend_workspace(void* workspace) {
  setWorkspace(workspace);
  return userWorkspace(workspace);
}

extern "C" void portfarm_ascend_type(int, bool) {}

extern "C" void portfarm_ascend_launch(const char* kernel, void (*unpack)(void*), void* packed, uint32_t cubes,
                                       uint32_t vectors, uint32_t mixed) {
  const std::lock_guard lock(runtimeMutex());
  if (requests.empty()) fault("launch", "the kernel %s is called without <<<>>>", kernel);
  const Request request = requests.back();
  requests.pop_back();
  const char* why = refusal(request);
  launchStatus = why ? failure(ACL_ERROR_RT_PARAM_INVALID, kernel, why) : ACL_SUCCESS;
  if (why) return Trace::get().launch_error(kernel, why);
  if (request.second) lacks("a second argument of <<<>>> other than 0, which is no count of threads");
  // Its name is kept, as the library that holds the kernel may be unloaded.
  static auto& names = *new std::set<std::string, std::less<>>;
  launch = {names.emplace(kernel).first->c_str(), launch.number + 1, request.blocks, cubes, vectors, mixed != 0};
  portfarm_ascend_blocks = request.blocks;
  Trace::get().launch(kernel);
  entry = unpack;
  arguments = packed;
  Stream& stream = *streamOf(request.stream);
  beginTask(stream);
  runCores();
  endLaunch(stream);
}

}  // namespace portfarm::ascend
