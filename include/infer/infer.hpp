#pragma once

// All of libinfer but <infer/testing.hpp>. Classifier, which needs OpenCV, is in
// <infer/classifier.hpp>.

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
