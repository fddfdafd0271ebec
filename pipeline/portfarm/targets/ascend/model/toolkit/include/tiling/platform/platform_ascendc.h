// What the host can ask about the chip.
#pragma once

#include "portfarm/cube_calls.h"

namespace platform_ascendc {

namespace model = ::portfarm::ascend;

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950 };

class PlatformAscendC {
 public:
  uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
  uint32_t GetCoreNumAic() const { return model::cubeCores(); }
  uint32_t GetCoreNumAiv() const { return 2 * model::cubeCores(); }
  uint32_t GetLibApiWorkSpaceSize() const { return model::kSystemWorkspaceBytes; }
  SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }
  void GetCoreMemSize(const CoreMemType& memory, uint64_t& size) const {
    const uint64_t sizes[] = {model::kL0Bytes,  model::kL0Bytes,      model::kL0cBytes,    model::kL1Bytes,
                              model::l2Bytes(), model::kUnifiedBytes, model::globalBytes()};
    size = sizes[int(memory)];
  }

 private:
  friend class PlatformAscendCManager;
  PlatformAscendC() {}
};

class PlatformAscendCManager {
 public:
  static PlatformAscendC* GetInstance(const char* /*chip*/ = nullptr) {
    static PlatformAscendC platform;
    return &platform;
  }
};

}  // namespace platform_ascendc
