#pragma once

// Caffe declared its data layers in this header until 2015.

#include "caffe/data_transformer.hpp"
#include "caffe/layers/memory_data_layer.hpp"
