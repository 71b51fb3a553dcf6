#pragma once

#include "caffe/util/io.hpp"

namespace caffe {

/// Does nothing, because a Net reads the old V0 and V1 syntax directly.
inline bool UpgradeNetAsNeeded(const string& /*file*/, NetParameter* /*message*/) { return true; }

inline void ReadNetParamsFromTextFileOrDie(const string& file, NetParameter* message) {
  ReadProtoFromTextFileOrDie(file, message);
}

inline void ReadNetParamsFromBinaryFileOrDie(const string& file, NetParameter* message) {
  ReadProtoFromBinaryFileOrDie(file, message);
}

}  // namespace caffe
