# The unit tests and fuzz targets. Their folders mirror src/: NAME_test.cpp has tests, NAME_fuzz.cpp a fuzz target.

find_package(GTest REQUIRED)

# Needs no test framework, so that the fuzzer can link it too.
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support EXCLUDE REGEX "_test\\.cpp$")
add_library(relan_test_support STATIC ${support})
target_include_directories(relan_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(relan_test_support PUBLIC relan_babo_cli relan_blur_cli relan_ui relan_windows_formats)
set_target_properties(relan_test_support PROPERTIES UNITY_BUILD ${RELAN_UNITY} UNITY_BUILD_BATCH_SIZE 0)

# relan_test_group(NAME FOLDER PATTERN): an object library of the matching files below FOLDER, as one unity file.
function(relan_test_group name folder pattern)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/${pattern})
  if(NOT folder STREQUAL "apps/librelan")
    list(FILTER sources EXCLUDE REGEX "/tests/apps/librelan/")
  endif()
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PUBLIC relan_test_support)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${RELAN_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  if(pattern STREQUAL "*_test.cpp")
    target_link_libraries(${name} PUBLIC GTest::gmock GTest::gtest_main)
    # Optimising the assertions would take far longer than running them.
    target_compile_options(${name} PRIVATE -O0)
  endif()
endfunction()

relan_test_group(relan_fuzz_targets . *_fuzz.cpp)
add_executable(relan_unit_tests support/fuzz_targets_test.cpp)
target_compile_options(relan_unit_tests PRIVATE -O0)
target_link_libraries(relan_unit_tests PRIVATE relan_fuzz_targets)
foreach(folder core platform apps games)
  relan_test_group(relan_${folder}_tests ${folder} *_test.cpp)
  target_link_libraries(relan_unit_tests PRIVATE relan_${folder}_tests)
endforeach()
# GoogleTest runs a share of its tests in each shard, so that ctest can run the shards in parallel.
foreach(shard RANGE 7)
  add_test(NAME unit-${shard} COMMAND relan_unit_tests --gtest_brief=1)
  set_tests_properties(unit-${shard} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=8;GTEST_SHARD_INDEX=${shard}")
endforeach()

# A program of its own, since the library has a thread and state that outlast a test.
relan_test_group(relan_librelan_tests apps/librelan *_test.cpp)
add_executable(relan_api_tests)
target_link_libraries(relan_api_tests PRIVATE relan_librelan_tests)
add_test(NAME api COMMAND relan_api_tests --gtest_brief=1)

# For scripts/check-babo.
add_executable(babo_reference EXCLUDE_FROM_ALL games/babo/reference/reference.cpp)
target_link_libraries(babo_reference PRIVATE relan_test_support)

if(RELAN_FUZZ)
  add_executable(relan_fuzzer support/libfuzzer/main.cpp)
  target_link_libraries(relan_fuzzer PRIVATE relan_fuzz_targets)
  target_link_options(relan_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
