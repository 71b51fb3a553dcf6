#include "src/dnn/net_state.hpp"

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "src/format/file.hpp"
#include "src/format/model.hpp"

namespace infer::dnn_detail {
namespace {

/// Each holds a copy of the weights that it uses.
constexpr std::size_t kMostSubnets = 4;

format::Model ParseSource(const Source& prototxt) {
  if (prototxt.bytes == nullptr && !prototxt.path.empty())
    return format::ParseModel(format::ReadPrototxt(prototxt.path).bytes(), prototxt.path);
  return format::ParseModel({prototxt.bytes, prototxt.size}, "<prototxt>");
}

}  // namespace

NetState::NetState(const Source& prototxt, const Source& caffemodel,
                   std::shared_ptr<const CustomTypes> types)
    : custom_types(std::move(types)), graph(ParseSource(prototxt)), weights(graph, caffemodel) {}

const std::shared_ptr<Subnet>& NetState::Use(const BlobNames& wanted) {
  const auto found = std::ranges::find(subnets, wanted, &Subnet::wanted);
  if (found != subnets.end()) {
    std::rotate(found, found + 1, subnets.end());
    return subnets.back();
  }
  NetOptions with_shapes = options;
  with_shapes.input_shapes = inputs.shapes();
  subnets.push_back(std::make_shared<Subnet>(
      Subnet::Build(graph, weights, *custom_types, wanted, std::move(with_shapes))));
  if (subnets.size() > kMostSubnets) subnets.erase(subnets.begin());
  const std::vector<std::string>& added = subnets.back()->net.warnings();
  warnings.insert(warnings.end(), added.begin(), added.end());
  return subnets.back();
}

}  // namespace infer::dnn_detail
