# Compiler flags for every target of the project.

add_compile_options(
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion
  $<$<COMPILE_LANGUAGE:CXX>:-Wnon-virtual-dtor>
  # Designated initializers leave out the fields that keep their defaults.
  -Wno-missing-field-initializers)

if(RELAN_WERROR)
  add_compile_options(-Werror)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "WASI")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions$<SEMICOLON>-fno-rtti>
                      $<$<CONFIG:MinSizeRel>:-Oz>)
  return()
endif()

if(WIN32)
  # Target Windows 7, and link statically so that only system DLLs are needed.
  add_compile_definitions(_WIN32_WINNT=0x0601 NOMINMAX WIN32_LEAN_AND_MEAN _GLIBCXX_ASSERTIONS)
  add_link_options(-static -s LINKER:--gc-sections LINKER:--no-insert-timestamp)
  return()
endif()

# Modules are also linked into the shared library.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# GNU unique symbols cannot be made local, which the static library requires.
add_compile_options(-fstack-protector-strong $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
# Bounds checks in std::span, std::array and std::vector stay on in releases: the input is hostile.
add_compile_definitions(_GLIBCXX_ASSERTIONS)

if(RELAN_SANITIZE)
  add_compile_options(-fsanitize=${RELAN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # C programs that link librelan need the C++ runtimes too.
  add_link_options(-fsanitize=${RELAN_SANITIZE}
                   "$<$<LINK_LANG_AND_ID:C,Clang>:-fsanitize-link-c++-runtime;-lstdc++>")
elseif(NOT APPLE)
  add_link_options(LINKER:-z,relro LINKER:-z,now LINKER:--as-needed)
endif()

if(RELAN_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
