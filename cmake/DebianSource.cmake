# Fetches the source of a library for which Debian has no Windows or wasm build.
include_guard(GLOBAL)

# relan_fetch_source(RESULT PACKAGE name VERSION version TARBALL suffix SHA256 checksum [RELEASE name] [ADVICE text])
#
# Sets RESULT to the folder of the unpacked upstream tarball of a Debian source package. Debian's patches are not
# applied. The tarball is kept in RELAN_DOWNLOADS. RELEASE chooses the archive, for a package whose newest version is
# in a security archive that lacks the tarball. ADVICE is added to error messages.
function(relan_fetch_source result)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PACKAGE;VERSION;TARBALL;SHA256;RELEASE;ADVICE" "")
  set(name ${arg_PACKAGE}_${arg_VERSION}.orig.${arg_TARBALL})
  set(tarball ${RELAN_DOWNLOADS}/${name})
  set(work ${PROJECT_BINARY_DIR}/sources/unpacking)
  set(source ${PROJECT_BINARY_DIR}/sources/${arg_PACKAGE}-${arg_VERSION})
  set(${result} ${source} PARENT_SCOPE)
  if(EXISTS ${source})
    return()
  endif()

  file(REMOVE_RECURSE ${work})
  # Several presets share the folder, and may be configured at the same time.
  file(LOCK ${RELAN_DOWNLOADS} DIRECTORY GUARD FUNCTION)
  if(NOT EXISTS ${tarball})
    message(STATUS "Fetching the source of ${arg_PACKAGE} with apt")
    set(wanted ${arg_PACKAGE})
    if(arg_RELEASE)
      string(APPEND wanted /${arg_RELEASE})
    endif()
    execute_process(COMMAND bash ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fetch-debian-source.sh ${work} ${wanted} --tar-only
                    RESULT_VARIABLE status OUTPUT_VARIABLE said ERROR_VARIABLE said)
    if(NOT status EQUAL 0 OR NOT EXISTS ${work}/${name})
      message(FATAL_ERROR "This build needs the source of ${arg_PACKAGE}, and apt could not fetch ${name}. Put that "
                          "file into ${RELAN_DOWNLOADS}. ${arg_ADVICE}\n${said}")
    endif()
    file(COPY ${work}/${name} DESTINATION ${RELAN_DOWNLOADS})
  endif()
  file(SHA256 ${tarball} found)
  if(NOT found STREQUAL arg_SHA256)
    message(FATAL_ERROR "${tarball} has the wrong checksum. Delete the file to fetch it again. ${arg_ADVICE}")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${tarball} DESTINATION ${work})
  file(RENAME ${work}/${arg_PACKAGE}-${arg_VERSION} ${source})
  file(REMOVE_RECURSE ${work})
endfunction()
