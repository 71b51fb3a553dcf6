#include "python/binding/convert.hpp"

#include <cstddef>
#include <utility>
#include <vector>

namespace infer::python {

nb::str Text(std::string_view bytes) {
  PyObject* text =
      nb::detail::make_caster<std::string>::from_cpp(bytes, nb::rv_policy::copy, nullptr).ptr();
  if (text == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(text);
}

nb::list Texts(std::span<const std::string> texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(Text(text));
  return list;
}

Array ToArray(const Shape& shape, std::shared_ptr<void> values) {
  using Keeper = std::shared_ptr<void>;
  const std::vector<std::size_t> lengths(shape.begin(), shape.end());
  void* data = values.get();
  const nb::capsule owner(new Keeper(std::move(values)),
                          [](void* keeper) noexcept { delete static_cast<Keeper*>(keeper); });
  return {data, lengths.size(), lengths.data(), owner};
}

}  // namespace infer::python
