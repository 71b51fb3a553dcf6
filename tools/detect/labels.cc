#include "tools/detect/labels.hpp"

#include <filesystem>
#include <utility>
#include <vector>

#include "infer/params.hpp"
#include "src/format/text.hpp"
#include "tools/classify/common/text_file.hpp"

namespace detect {
namespace {

Labels ReadLabelMap(const classify::Program& program, const std::string& encoding) {
  const std::string file = program.labels_file();
  const auto [text, warning] =
      infer::format::DecodeText(classify::ReadTextFile(file), encoding, file);
  if (!warning.empty()) program.Warn({&warning, 1});
  const infer::Params map = infer::Params::Parse(text, file);
  Labels labels;
  for (const infer::Params& item : map.blocks("item")) {
    const int label = item.require<int>("label");
    labels[label] = item.get("display_name", item.get("name", std::to_string(label)));
  }
  map.RejectUnread();
  return labels;
}

}  // namespace

Labels ReadLabels(const classify::Program& program, const classify::Arguments& arguments) {
  if (program.labels_file().extension() == ".prototxt")
    return ReadLabelMap(program, arguments.encoding);
  Labels labels;
  for (std::string& name : program.ReadLabels())
    labels.emplace(static_cast<int>(labels.size()), std::move(name));
  return labels;
}

}  // namespace detect
