# The programs behind scripts/bench.

add_library(relan_bench_support STATIC bare_client.cpp)
target_link_libraries(relan_bench_support PUBLIC relan_native_link relan_netcode)

add_executable(bench_floor floor.cpp)
# A yardstick pays for none of our hardening.
target_compile_options(bench_floor PRIVATE -U_GLIBCXX_ASSERTIONS -fno-stack-protector)
add_custom_target(benchmarks DEPENDS bench_floor)

foreach(name babo lockstep match peer predictor roomload)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE relan_bench_support)
  add_dependencies(benchmarks bench_${name})
endforeach()
target_link_libraries(bench_babo PRIVATE relan_babo_cli)
