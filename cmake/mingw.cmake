# A toolchain file for Windows, with Debian's g++-mingw-w64-x86-64-posix and g++-mingw-w64-i686-posix.
# RELAN_MINGW (x86_64 or i686) selects the compiler.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR ${RELAN_MINGW})
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES RELAN_MINGW)
set(CMAKE_C_COMPILER ${RELAN_MINGW}-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER ${RELAN_MINGW}-w64-mingw32-g++-posix)
