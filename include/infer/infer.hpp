#pragma once

// The main header of libinfer. Include <infer/onnx.hpp> and <infer/testing.hpp> separately. The
// classes for pictures need OpenCV, and also have their own headers, such as
// <infer/classifier.hpp>.

#if !defined(__cplusplus) || __cplusplus < 202002L
#error "<infer/infer.hpp> needs C++20 (-std=c++20). From C or older C++, use <infer/c_api.h>."
#else

#include "infer/blob.hpp"
#include "infer/calibrator.hpp"
#include "infer/device.hpp"
#include "infer/error.hpp"
#include "infer/io.hpp"
#include "infer/layer.hpp"
#include "infer/net.hpp"
#include "infer/ops.hpp"
#include "infer/params.hpp"
#include "infer/plugin.hpp"
#include "infer/pointwise.hpp"
#include "infer/registry.hpp"
#include "infer/synced_memory.hpp"
#include "infer/version.hpp"

#endif
