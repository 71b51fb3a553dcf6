#pragma once

// For code that nvcc compiles for a GPU, and any other compiler for the host.

#ifdef __CUDACC__
#define INFER_HOST_DEVICE __host__ __device__
#define INFER_DEVICE __device__ __forceinline__
#define INFER_UNROLL _Pragma("unroll")
#define INFER_NO_UNROLL _Pragma("unroll 1")
#else
#define INFER_HOST_DEVICE
#define INFER_DEVICE inline
#define INFER_UNROLL
#define INFER_NO_UNROLL
#endif
