# Stands in for the CMake functions of CANN 8: libraries of kernels, each with its aclrtlaunch_NAME.h.
include_guard(GLOBAL)

get_filename_component(_home "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(PORTFARM_ASCEND_HOME "${_home}" CACHE INTERNAL "")

add_library(host_intf_pub INTERFACE)
target_include_directories(host_intf_pub SYSTEM INTERFACE "${_home}/include")
target_link_directories(host_intf_pub INTERFACE "${_home}/lib64")
target_link_libraries(host_intf_pub INTERFACE ascendcl)

function(ascendc_library name kind)
  set(headers "${CMAKE_BINARY_DIR}/include/${name}")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.kernels")
  file(MAKE_DIRECTORY "${headers}" "${folder}")
  set(objects)
  foreach(source IN LISTS ARGN)
    get_filename_component(source "${source}" ABSOLUTE)
    list(LENGTH objects index)
    set(object "${folder}/${index}.o")
    add_custom_command(
      OUTPUT "${object}"
      COMMAND "${PORTFARM_ASCEND_HOME}/bin/bisheng" "$<TARGET_GENEX_EVAL:${name},$<TARGET_PROPERTY:${name},ASCENDC_FLAGS>>"
              "--launchers=${headers}" -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}"
      DEPFILE "${object}.d"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects "${object}")
  endforeach()
  add_library(${name} ${kind} ${objects})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(${name} INTERFACE "${headers}")
  set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES host_intf_pub)
  set_property(TARGET ${name} APPEND PROPERTY INTERFACE_LINK_LIBRARIES host_intf_pub)
endfunction()

function(_ascendc_flags name prefix)
  list(FILTER ARGN EXCLUDE REGEX "^(PRIVATE|PUBLIC|INTERFACE)$")
  foreach(item IN LISTS ARGN)
    if(prefix STREQUAL -I AND NOT item MATCHES "^\\$<")
      get_filename_component(item "${item}" ABSOLUTE)
    endif()
    string(REGEX REPLACE "^-D" "" bare "${item}")
    if(prefix)
      set(item "$<$<BOOL:${bare}>:${prefix}${bare}>")
    endif()
    set_property(TARGET ${name} APPEND PROPERTY ASCENDC_FLAGS "${item}")
  endforeach()
endfunction()

function(ascendc_compile_definitions name)
  _ascendc_flags(${name} -D ${ARGN})
endfunction()

function(ascendc_include_directories name)
  _ascendc_flags(${name} -I ${ARGN})
endfunction()

function(ascendc_compile_options name)
  _ascendc_flags(${name} "" ${ARGN})
endfunction()
