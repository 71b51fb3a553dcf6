#pragma once

#include "caffe/common.hpp"

namespace caffe {

/// Pads the number with leading zeros to `width` characters.
inline string format_int(int number, int width = 0) {
  ostringstream text;
  text << std::setfill('0') << std::setw(width) << number;
  return text.str();
}

}  // namespace caffe
