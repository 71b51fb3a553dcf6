# infer's side of run.sh. Not installed.
add_executable(bench_driver driver.cc)
target_link_libraries(bench_driver PRIVATE infer::infer nlohmann_json::nlohmann_json Threads::Threads)

add_executable(bench_plugins plugins.cc)
target_link_libraries(bench_plugins PRIVATE infer::infer fmt::fmt)

find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(bench_kernels kernels.cc)
  target_link_libraries(bench_kernels PRIVATE infer_static benchmark::benchmark fmt::fmt)
  add_executable(bench_depth depth.cc ../infer/resnet.cc)
  target_link_libraries(bench_depth PRIVATE infer_static benchmark::benchmark fmt::fmt)
endif()
