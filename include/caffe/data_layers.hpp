#pragma once

// Where Caffe had its data layers until 2015.

#include "caffe/data_transformer.hpp"
#include "caffe/layers/memory_data_layer.hpp"
