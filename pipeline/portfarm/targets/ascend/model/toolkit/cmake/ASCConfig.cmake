# Makes ASC a language that `project` can name, with the stand-in for CANN's compiler.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
