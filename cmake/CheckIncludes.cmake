# Fails if a module includes a header that it may not. relan_module() runs this script with:
#   FILES    the module's sources and headers
#   VISIBLE  the folders of the module and of the modules that it uses
#   NO_IO    whether system, thread and file headers are forbidden
#   STAMP    the file to write on success
cmake_minimum_required(VERSION 3.25)

list(JOIN VISIBLE "|" visible)
set(io_headers "(sys|net|netinet|arpa|linux|boost)/.*|(unistd|fcntl|poll|netdb|pthread|windows|winsock2)\\.h"
               "thread|mutex|condition_variable|future|filesystem|fstream|iostream|ctime")
list(JOIN io_headers "|" io_headers)

foreach(file ${FILES})
  file(STRINGS ${file} lines REGEX "^#(include|if|endif)")
  # The module list differs between systems, so includes under #if are not checked.
  list(JOIN lines "\n" text)
  string(REGEX REPLACE "#if[^\n]*(\n#include[^\n]*)*\n#endif" "" text "${text}")
  string(REPLACE "\n" ";" lines "${text}")
  foreach(line ${lines})
    if(line MATCHES "^#include \"" AND NOT line MATCHES "^#include \"(${visible})/")
      message(FATAL_ERROR "${file}: ${line}\nThat header belongs to a module that this module does not use. "
                          "Add the module to USES, or move the code. See docs/contributors/architecture.md.")
    elseif(NO_IO AND line MATCHES "^#include <(${io_headers})>")
      message(FATAL_ERROR "${file}: ${line}\nThis module does no I/O. Move the code to platform/ or apps/.")
    endif()
  endforeach()
endforeach()
file(TOUCH ${STAMP})
