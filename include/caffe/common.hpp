#pragma once

// Existing programs expect Caffe's headers to include all of these.
#include <gflags/gflags.h>
#include <glog/logging.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "caffe/detail/left_out.hpp"
#include "infer/error.hpp"
#include "infer/export.hpp"

// Caffe's shared_ptr is Boost's, and programs spell it both ways.
#if __has_include(<boost/shared_ptr.hpp>) && !defined(INFER_CAFFE_WITHOUT_BOOST)
#include <boost/make_shared.hpp>
#include <boost/shared_ptr.hpp>
#else
namespace boost {
using std::dynamic_pointer_cast;
using std::make_shared;
using std::shared_ptr;
using std::static_pointer_cast;
}  // namespace boost
#endif

namespace infer {
namespace adapter {

/// <infer/device.hpp> explains which threads and Nets the mode and the device apply to.
class INFER_API Caffe {
 public:
  enum Brew { CPU, GPU };

  static Brew mode();

  // These throw if they would select a GPU that cannot be used.
  static void set_mode(Brew mode);
  static void SetDevice(int device_id);

  /// Whether there is a GPU of that number.
  static bool CheckDevice(int device_id);

  /// Logs the available GPUs.
  static void DeviceQuery();

  template <class Phase>
  INFER_LEFT_OUT("Caffe::set_phase is from before Caffe 1.0; write Net<float>(file, TEST)")
  static void set_phase(Phase phase);
};

}  // namespace adapter
}  // namespace infer

namespace caffe {

using boost::shared_ptr;
using infer::adapter::Caffe;
using std::fstream;
using std::ios;
using std::isinf;
using std::isnan;
using std::make_pair;
using std::map;
using std::ostringstream;
using std::pair;
using std::set;
using std::string;
using std::stringstream;
using std::vector;

inline void GlobalInit(int* argc, char*** argv) {
  gflags::ParseCommandLineFlags(argc, argv, true);
  google::InitGoogleLogging((*argv)[0]);
  google::InstallFailureSignalHandler();
}

}  // namespace caffe
