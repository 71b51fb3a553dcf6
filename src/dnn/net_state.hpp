#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "infer/dnn/detail/net_core.hpp"
#include "src/dnn/graph.hpp"
#include "src/dnn/inputs.hpp"
#include "src/dnn/subnet.hpp"
#include "src/dnn/weights.hpp"

namespace infer::dnn_detail {

/// The parts of a NetCore. Each may refer to those before it.
class NetState {
 public:
  NetState(const Source& prototxt, const Source& caffemodel,
           std::shared_ptr<const CustomTypes> types);

  /// The Subnet for these blobs, from the cache or else built, which now counts as the last run.
  const std::shared_ptr<Subnet>& Use(const BlobNames& wanted);

  /// Null before the first Forward, and after a change of the target or of weights.
  std::shared_ptr<Subnet> last_run() const { return subnets.empty() ? nullptr : subnets.back(); }

  const std::shared_ptr<const CustomTypes> custom_types;
  const Graph graph;
  Weights weights;
  NetOptions options;                            // The target's device and precision.
  std::vector<std::shared_ptr<Subnet>> subnets;  // The most recently used is last.
  Inputs inputs;
  std::vector<std::string> warnings;
  bool busy = false;  // It is in a call that may reach the program's code.

  // Of the last Forward.
  std::deque<Array> converted_results;
  double seconds = 0;

  // Each layer's part of the time, and what that was measured on.
  std::vector<double> shares;
  std::weak_ptr<Subnet> timed_subnet;
  std::map<std::string, Shape> timed_shapes;
};

NetState& StateOf(const NetCore& net);

}  // namespace infer::dnn_detail
