# What tests can use without a GPU: describing problems to the libraries, and building cuDNN's plans.
add_library(infer_plans STATIC context.cc cublas_plans.cc cudnn_graph.cc cudnn_plans.cc descriptor.cc errors.cc)
target_include_directories(infer_plans SYSTEM PUBLIC ${INFER_CUDNN_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(infer_plans PUBLIC ${INFER_CUDNN_LIBRARY} CUDA::cublasLt CUDA::cudart_static)

add_library(infer_cuda MODULE driver.cc stream.cc launch.cu)
target_link_libraries(infer_cuda PRIVATE infer_plans)
# A fused multiply-add can move the edge of a region's bin by a whole cell, so only those that the
# source spells out are used.
target_compile_options(infer_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false --expt-relaxed-constexpr>)
# libcudnn loads this one itself, but aborts if it is missing. As a dependency, that is an error.
target_link_libraries(infer_cuda PRIVATE -Wl,--no-as-needed ${INFER_CUDNN_GRAPH_LIBRARY} -Wl,--as-needed)
target_link_options(infer_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
# Where PyPI's packages put NVIDIA's libraries, seen from site-packages/infer. CUDA 12 has cuBLAS in
# a folder of its own.
if(SKBUILD)
  set_property(TARGET infer_cuda PROPERTY INSTALL_RPATH "$ORIGIN/../nvidia/cudnn/lib"
    "$ORIGIN/../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib" "$ORIGIN/../nvidia/cublas/lib")
endif()
install(TARGETS infer_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT cuda)

# A parent project that links libinfer gets the module. Here it is a target of its own, so that a
# first build for the CPU does not wait for every GPU architecture.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_dependencies(infer infer_cuda)
  add_dependencies(infer_static infer_cuda)
endif()
