# The resources of the Windows programs and DLLs. Their sources are in packaging/windows.

# relan_windows_resources(TARGET FILE-NAME DESCRIPTION [MAIN_PROGRAM])
#
# Gives the target a version resource. MAIN_PROGRAM adds the manifest, and the window's icon in several sizes.
function(relan_windows_resources target file_name description)
  cmake_parse_arguments(PARSE_ARGV 3 resources "MAIN_PROGRAM" "" "")
  set(sources ${PROJECT_SOURCE_DIR}/packaging/windows)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.rc)
  set(icon ${CMAKE_CURRENT_BINARY_DIR}/${target}.ico)
  set(manifest ${CMAKE_CURRENT_BINARY_DIR}/${target}.manifest)
  set(file_type VFT_APP)
  if(file_name MATCHES "\\.dll$")
    set(file_type VFT_DLL)
  endif()
  configure_file(${sources}/resources.rc.in ${script})
  target_sources(${target} PRIVATE ${script})
  if(NOT resources_MAIN_PROGRAM)
    return()
  endif()

  configure_file(${sources}/relan.manifest.in ${manifest})
  find_program(RELAN_RSVG_CONVERT rsvg-convert REQUIRED)
  find_program(RELAN_ICOTOOL icotool REQUIRED)
  set(drawing ${PROJECT_SOURCE_DIR}/src/apps/ui/page/icon.svg)
  foreach(size 16 24 32 48 256)
    list(APPEND render COMMAND ${RELAN_RSVG_CONVERT} -w ${size} -h ${size} -o icon-${size}.png ${drawing})
  endforeach()
  # The largest size stays a PNG, which is far smaller than a bitmap.
  add_custom_command(OUTPUT ${icon} DEPENDS ${drawing} VERBATIM ${render}
    COMMAND ${RELAN_ICOTOOL} -c -o ${icon} icon-16.png icon-24.png icon-32.png icon-48.png --raw=icon-256.png)
  set_source_files_properties(${script} PROPERTIES OBJECT_DEPENDS "${icon};${manifest}")
endfunction()
