# The programs behind scripts/bench.

add_library(relan_bench_support STATIC bare_client.cpp)
target_link_libraries(relan_bench_support PUBLIC relan_link)

add_executable(bench_peer peer.cpp)
target_link_libraries(bench_peer PRIVATE relan_bench_support)

add_custom_target(benchmarks DEPENDS bench_peer)
