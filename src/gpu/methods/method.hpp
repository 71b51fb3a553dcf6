#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "src/gpu/driver.hpp"

namespace infer::gpu {

class Session;

/// How a method wants a convolution's weights.
enum class FilterLayout {
  kPlain,      ///< As ConvolveKernel has them.
  kByTap,      ///< Depthwise: [tap][channel].
  kWinograd2,  ///< As WinogradFiltersKernel gives them.
  kWinograd4,
  kPadded,  ///< Plain, with zeros after each tap up to a multiple of four floats.
};

/// One way to compute one Problem. It holds no values, so the layers that pose the same problem
/// share it, and it can be checked on values other than theirs.
class Method {
 public:
  struct Memory {
    void* scratch;     // Aligned to 256 bytes.
    const void* bias;  // A convolution's, in the type of its output.
  };

  virtual ~Method() = default;

  virtual std::size_t scratch_bytes() const { return 0; }
  virtual FilterLayout filter_layout() const { return FilterLayout::kPlain; }

  /// A convolution comes with its weights in `filter_layout()`. Neither allocates on the GPU nor
  /// waits for it, so that it can be recorded.
  virtual void Enqueue(Stream& stream, const Operation& operation, const Memory& memory) const = 0;
};

/// Methods that differ only in a library's plan. Listing those takes milliseconds, so it is put off
/// until the family's turn comes.
struct Family {
  std::string name;

  /// The names of its members, likely fastest first. A kernel of our own has one, which is empty.
  std::function<std::vector<std::string>()> list;

  /// Null if there is no such member for this problem.
  std::function<std::unique_ptr<Method>(const std::string& member)> build;
};

/// The family of a method that is all our own.
inline Family OwnFamily(std::string name, std::function<std::unique_ptr<Method>()> build) {
  return {std::move(name), [] { return std::vector<std::string>{""}; },
          [build = std::move(build)](const std::string& /*member*/) { return build(); }};
}

/// The families that apply to an operation, likely fastest first. The order depends on the problem
/// and the model of card alone. They refer to the session's stream.
std::vector<Family> FamiliesFor(Session& session, const Operation& operation, Precision precision);

/// The name under which an operation's simple kernel is reported.
inline constexpr char kSimpleMethod[] = "simple";

std::unique_ptr<Method> NewSimpleMethod();

/// Rounds up the size of one part of the scratch memory, so that the next is aligned as the whole.
inline std::size_t ScratchPart(std::size_t bytes) { return (bytes + 255) / 256 * 256; }

}  // namespace infer::gpu
