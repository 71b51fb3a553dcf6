#pragma once

// Programs include this header to register the layer, which is not necessary with infer.

#include "caffe/layer.hpp"
