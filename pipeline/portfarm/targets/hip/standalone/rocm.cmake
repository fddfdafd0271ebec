
set(ROCM_PATH "$ENV{ROCM_PATH}")
if(NOT ROCM_PATH)
  set(ROCM_PATH /opt/rocm)
endif()
if(EXISTS "${ROCM_PATH}" AND NOT ROCM_PATH STREQUAL "/usr")
  include_directories(SYSTEM "${ROCM_PATH}/include")
  link_directories("${ROCM_PATH}/lib" "${ROCM_PATH}/llvm/lib")
endif()
