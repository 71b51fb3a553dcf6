#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "infer/dnn/detail/net_core.hpp"
#include "src/dnn/subnet.hpp"

namespace infer::dnn_detail {

/// The values that a program has set for the inputs. Where it can, it keeps them in the input blobs
/// of the Subnet that ran last, so that a repeated Forward copies them only once.
class Inputs {
 public:
  /// As NetCore::SetInput. `last_run` may be null.
  void Set(const std::string& name, const ArrayView& blob, const std::vector<double>& mean,
           const std::vector<double>& scale, const std::shared_ptr<Subnet>& last_run);

  std::map<std::string, Shape> shapes() const;

  /// Brings those that the Subnet reads into it. They have all been set.
  void MoveInto(const std::shared_ptr<Subnet>& subnet);

 private:
  std::map<std::string, std::shared_ptr<Blob>> blobs_;  // One of a Subnet keeps that alive.
};

}  // namespace infer::dnn_detail
