# relan_embed(TARGET FUNCTION [page:PATH FILE]...)
# Embeds files in TARGET. Generates relan::server::FUNCTION(), which returns each FILE as a EmbeddedFile at its PATH.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(relan_embed target name)
    set(files ${ARGN})
    list(FILTER files EXCLUDE REGEX "^page:")
    # The command reads the list from this file, which is rewritten only when the list changes.
    file(CONFIGURE OUTPUT ${name}.txt CONTENT "${ARGN}")
    set(base ${CMAKE_CURRENT_BINARY_DIR}/${name})
    add_custom_command(OUTPUT ${base}.cpp VERBATIM
      COMMAND ${CMAKE_COMMAND} -DBASE=${base} -DNAME=${name} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${files} ${base}.txt ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
    target_sources(${target} PRIVATE ${base}.cpp)
    set_source_files_properties(${base}.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  endfunction()
  return()
endif()

file(READ ${BASE}.txt pairs)
set(count 0)
while(NOT "${pairs}" STREQUAL "")
  list(POP_FRONT pairs path file)
  string(REGEX REPLACE "^page:" "" path ${path})
  file(SIZE ${file} size)
  file(SHA1 ${file} tag)
  file(READ ${file} body HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" body "${body}")
  string(APPEND pages "{\"${path}\", \"${tag}\", {\"${body}\", ${size}}},\n")
  math(EXPR count "${count} + 1")
endwhile()
file(WRITE ${BASE}.cpp "#include <array>\n#include \"apps/relay/server/pages.h\"\nnamespace relan::server {
std::span<const EmbeddedFile> ${NAME}() {\nstatic constexpr std::array<EmbeddedFile, ${count}> kPages{{${pages}}};\nreturn kPages;\n}\n}\n")
