# A toolchain file for wasm, with Debian's clang-19, lld-19, wasi-libc, libc++-19-dev-wasm32,
# libc++abi-19-dev-wasm32, libclang-rt-19-dev-wasm32 and binaryen.

set(CMAKE_SYSTEM_NAME WASI)
set(CMAKE_SYSTEM_PROCESSOR wasm32)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
set(CMAKE_CXX_COMPILER_TARGET wasm32-wasi)
set(CMAKE_C_FLAGS_INIT -mbulk-memory)
set(CMAKE_CXX_FLAGS_INIT "-mbulk-memory -fno-exceptions")

# CMake before 3.31 warns that WASI is an unknown system unless a platform file exists.
if(CMAKE_VERSION VERSION_LESS 3.31 AND NOT CMAKE_BINARY_DIR STREQUAL CMAKE_SOURCE_DIR)
  file(WRITE ${CMAKE_BINARY_DIR}/CMakeFiles/modules/Platform/WASI.cmake "set(WASI 1)\n")
  list(APPEND CMAKE_MODULE_PATH ${CMAKE_BINARY_DIR}/CMakeFiles/modules)
endif()
