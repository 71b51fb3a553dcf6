#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "infer/net.hpp"
#include "tools/infer/commands.hpp"

namespace infer::tool {

/// One of the two things that `infer compare` compares: a way to run the network, or a folder of
/// blobs.
class Side {
 public:
  /// `options` are those that all sides share. Throws a CLI::ParseError if `name` is no side.
  Side(std::string name, NetOptions options);

  const std::string& name() const { return name_; }
  bool is_folder() const { return is_folder_; }

  /// How far its precision lets it be from the plain layers, of a blob's largest magnitude.
  double tolerance() const;

  /// Runs the model of `flags` with the weights and the inputs of `source`, unless this is a
  /// folder.
  void Run(const Flags& flags, const Net& source);

  /// Null if a folder lacks it. Valid until the next call.
  const Blob* Find(const std::string& blob);

 private:
  std::string name_;
  NetOptions options_;
  bool is_folder_ = false;
  std::optional<Net> net_;
  std::map<std::string, const Blob*> results_;
  Blob read_;
};

}  // namespace infer::tool
