#pragma once

#include <array>
#include <string>

namespace infer::tool {

/// ResNet as He et al. published it (2015), for one picture of 224x224, with so many bottleneck
/// blocks in each stage. The default is ResNet-50, and has its layers' names.
std::string ResNetPrototxt(const std::array<int, 4>& blocks = {3, 4, 6, 3});

}  // namespace infer::tool
