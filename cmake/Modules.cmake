# A module is one folder of src/, built as a static library.

# Subfolders with these names hold the sources that are specific to the target system.
if(CMAKE_SYSTEM_NAME STREQUAL "WASI")
  set(relan_system_folders wasm)
elseif(WIN32)
  set(relan_system_folders native windows)
elseif(LINUX)
  set(relan_system_folders native posix linux)
else()
  set(relan_system_folders native posix)
endif()

# relan_module(NAME FOLDER [NO_IO] [USES module...] [LINKS library...])
#
# Defines the library relan_NAME from the .cpp files of FOLDER and of its subfolders for the target system.
# The sources may include headers of the modules in USES, and of the modules that those use. A module has to
# be defined before it is used, so there are no cycles. LINKS lists external libraries.
# A NO_IO module, which every module of core/ is, is built without exceptions and may not include system,
# thread or file headers.
function(relan_module name folder)
  cmake_parse_arguments(PARSE_ARGV 2 module "NO_IO" "" "USES;LINKS")
  set(target relan_${name})
  get_filename_component(folder ${folder} ABSOLUTE)
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR}/src ${folder})
  list(TRANSFORM relan_system_folders PREPEND ${folder}/ OUTPUT_VARIABLE folders)
  list(PREPEND folders ${folder})
  list(TRANSFORM folders APPEND /*.cpp OUTPUT_VARIABLE source_patterns)
  list(TRANSFORM folders APPEND /*.h OUTPUT_VARIABLE header_patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${source_patterns})
  file(GLOB headers CONFIGURE_DEPENDS ${header_patterns})

  set(visible ${path})
  list(TRANSFORM module_USES PREPEND relan_)
  foreach(used ${module_USES})
    if(NOT TARGET ${used})
      message(FATAL_ERROR "${path} uses ${used}, which is not defined before it. The order is core, platform, "
                          "apps, games, main.")
    endif()
    get_target_property(inherited ${used} RELAN_VISIBLE_FOLDERS)
    list(APPEND visible ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  if(path MATCHES "^core/")
    set(module_NO_IO ON)
  endif()

  set(checked ${CMAKE_CURRENT_BINARY_DIR}/${name}.includes-checked)
  set(checker ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckIncludes.cmake)
  add_custom_command(OUTPUT ${checked} DEPENDS ${sources} ${headers} ${checker} VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DFILES=${sources};${headers}" "-DVISIBLE=${visible}" -DNO_IO=${module_NO_IO}
            -DSTAMP=${checked} -P ${checker}
    COMMENT "Checking the includes of ${path}")

  if(NOT sources)
    add_library(${target} INTERFACE ${checked})
    target_link_libraries(${target} INTERFACE ${module_USES})
    set_target_properties(${target} PROPERTIES RELAN_VISIBLE_FOLDERS "${visible}")
    return()
  endif()
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${sources} ${checked})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PUBLIC ${module_USES} ${module_LINKS})
  target_compile_definitions(${target} PRIVATE RELAN_VERSION="${PROJECT_VERSION}")
  # Parsing headers is most of the work for a small file, so a unity build compiles a module as one file.
  set_target_properties(${target} PROPERTIES RELAN_VISIBLE_FOLDERS "${visible}" LINKER_LANGUAGE CXX
                                             UNITY_BUILD ${RELAN_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  set_property(GLOBAL APPEND PROPERTY relan_modules ${target})
  if(module_NO_IO)
    target_compile_options(${target} PRIVATE -fno-exceptions)
  endif()
endfunction()
