# A toolchain file for Linux on arm64. scripts/package unpacks the target's libraries into build/arm64-root.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

get_filename_component(root ${CMAKE_CURRENT_LIST_DIR}/../build/arm64-root/usr ABSOLUTE)
set(CMAKE_PREFIX_PATH ${root} ${root}/..)
set(CMAKE_CXX_FLAGS_INIT "-isystem ${root}/include/aarch64-linux-gnu -Wno-psabi")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${root}/lib/aarch64-linux-gnu -Wl,-rpath-link,${root}/lib/aarch64-linux-gnu")
set(CMAKE_SKIP_RPATH ON)
