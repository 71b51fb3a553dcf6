#pragma once

// Programs include this for the sake of the layer's registration, which infer does not need.

#include "caffe/layer.hpp"
