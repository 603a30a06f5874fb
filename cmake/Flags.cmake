# Compiler flags for every target of the project.

add_compile_options(
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wnon-virtual-dtor
  # Designated initializers leave out the fields that keep their defaults.
  -Wno-missing-field-initializers
  -fstack-protector-strong)
# Bounds checks in std::span, std::array and std::vector stay on in releases: the input is hostile.
add_compile_definitions(_GLIBCXX_ASSERTIONS)

if(RELAN_WERROR)
  add_compile_options(-Werror)
endif()

if(RELAN_SANITIZE)
  add_compile_options(-fsanitize=${RELAN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RELAN_SANITIZE})
else()
  add_link_options(LINKER:-z,relro LINKER:-z,now LINKER:--as-needed)
endif()

if(RELAN_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
