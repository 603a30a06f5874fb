# Finds the libraries that the relan program needs beyond those of librelan.

if(WIN32)
  # Debian packages these three only for Linux, but they are header-only. Links to their folders keep the rest of
  # /usr/include away from the cross compiler.
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/headers)
  foreach(header boost/version.hpp CLI/App.hpp fmt/core.h)
    get_filename_component(folder ${header} DIRECTORY)
    find_path(RELAN_${folder}_HEADERS ${header} PATHS /usr/include /usr/local/include NO_DEFAULT_PATH REQUIRED)
    file(CREATE_LINK ${RELAN_${folder}_HEADERS}/${folder} ${PROJECT_BINARY_DIR}/headers/${folder} SYMBOLIC)
  endforeach()
  include_directories(SYSTEM ${PROJECT_BINARY_DIR}/headers)
  add_compile_definitions(FMT_HEADER_ONLY)
  # Boost.JSON is slow to compile, so its source is a library of its own, which no change to relan rebuilds.
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/boost_json.cpp CONTENT "#include <boost/json/src.hpp>\n")
  add_library(boost_json STATIC EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/boost_json.cpp)
  add_library(Boost::json ALIAS boost_json)
  return()
endif()

find_package(Boost 1.81 REQUIRED COMPONENTS json GLOBAL)
find_package(CLI11 REQUIRED GLOBAL)
find_package(fmt REQUIRED GLOBAL)
# Only headers are needed here: spdlog is compiled in, and the others are loaded at run time when used.
find_path(SPDLOG_INCLUDE_DIR spdlog/async.h REQUIRED)
find_path(SLIRP_INCLUDE_DIR slirp/libslirp.h REQUIRED)
find_path(PCAP_INCLUDE_DIR pcap/pcap.h REQUIRED)
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
include_directories(SYSTEM ${SPDLOG_INCLUDE_DIR} ${CURL_INCLUDE_DIR} ${SLIRP_INCLUDE_DIR} ${PCAP_INCLUDE_DIR})
# These are linked statically where the system allows that, so that they add nothing to the program's start.
find_library(CJOSE_LIBRARY NAMES libcjose.a cjose REQUIRED)
find_library(JANSSON_LIBRARY NAMES libjansson.a jansson REQUIRED)
find_library(YAML_LIBRARY NAMES libyaml.a yaml REQUIRED)
find_library(NL_LIBRARY NAMES libnl-3.a nl-3 REQUIRED)
find_path(NL_INCLUDE_DIR netlink/msg.h PATH_SUFFIXES libnl3 REQUIRED)
include_directories(SYSTEM ${NL_INCLUDE_DIR})
find_library(URING_LIBRARY uring REQUIRED)
find_library(SQLITE_LIBRARY sqlite3 REQUIRED)
find_library(HIREDIS_LIBRARY hiredis REQUIRED)
