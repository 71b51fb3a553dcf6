#pragma once

#include <string>

namespace infer::vision {

/// OpenCV takes the samples of a PGM or PPM as if their maximum were 255 or 65535, and mixes up a
/// PAM's channels. Rewrites such a file as a binary PGM or PPM whose maximum is 255, and leaves any
/// other alone. Returns the alpha samples that it takes out, if there are any. Throws if the
/// samples do not fit the header.
std::string RewriteNetpbm(std::string& file);

}  // namespace infer::vision
