#include "layers/common/filter_bank.hpp"

#include <algorithm>
#include <utility>

#include "layers/common/axis_split.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers {
namespace {

void AddScaled(const float* from, float factor, float* to, int count) {
  for (int i = 0; i < count; ++i) to[i] += from[i] * factor;
}

}  // namespace

FilterBank::FilterBank(const Params& layer, Direction direction)
    : params_(layer.block("convolution_param")),
      direction_(direction),
      implicitly_depthwise_(layer.get<std::string>("type", "") == "ConvolutionDepthwise"),
      outputs_(ReadAtLeast(params_, "num_output", 1,
                           implicitly_depthwise_ ? std::optional(1) : std::nullopt)),
      groups_(ReadAtLeast(params_, "group", 1, 1)),
      axis_(params_.get("axis", 1)),
      has_bias_(params_.get("bias_term", true)) {
  params_.Ignore({"force_nd_im2col"});
  ReserveSlides(params_);
  ReserveFillers(params_, {"weight_filler", "bias_filler"});
}

FilterBank::FilterBank(Params params, std::span<const plan::Slide> slides)
    : params_(std::move(params)),
      direction_(Direction::kFineToCoarse),
      outputs_(ReadAtLeast(params_, "num_output", 1)),
      has_bias_(params_.get("bias_term", true)),
      slides_(slides.begin(), slides.end()) {
  ReserveFillers(params_, {"weight_filler", "bias_filler"});
}

void FilterBank::SetUp(Bottoms bottom) {
  axis_ = bottom[0]->CanonicalAxisIndex(axis_);
  inputs_ = bottom[0]->shape(axis_);
  if (implicitly_depthwise_) groups_ = outputs_ = std::max(inputs_, 1);
  if (slides_.empty()) slides_ = ReadSlides(params_, bottom[0]->num_axes() - axis_ - 1);
  if (slides_.size() == 2) {
    internal::PixelGrid::Axes grid = {GridOf(slides_[0]), GridOf(slides_[1])};
    if (direction_ == Direction::kCoarseToFine) grid = {grid[0].Inverse(), grid[1].Inverse()};
    internal::StateOf(*this).top_grid = grid;
  }
  if (inputs_ % groups_ != 0 || outputs_ % groups_ != 0) {
    params_.Fail("group",
                 fmt::format("group {} must divide the {} input channels and num_output {}",
                             groups_, inputs_, outputs_));
  }

  Shape shape = direction_ == Direction::kFineToCoarse ? Shape{outputs_, inputs_ / groups_}
                                                       : Shape{inputs_, outputs_ / groups_};
  for (const plan::Slide& slide : slides_) shape.push_back(slide.kernel);
  AddWeight(shape, params_.block("weight_filler"));
  if (has_bias_) AddWeight({outputs_}, params_.block("bias_filler"));
  params_.Ignore({"bias_filler"});
}

void FilterBank::Reshape(Bottoms bottom, Tops top) {
  if (bottom.size() != top.size()) {
    throw Error(fmt::format("{} bottoms need as many tops, not {}", bottom.size(), top.size()));
  }
  const Shape& in = bottom[0]->shape();
  for (const Blob* other : bottom) {
    if (other->shape() == in) continue;
    throw Error(fmt::format("the bottoms must have one shape, but have {} and {}", Dimensions(in),
                            Dimensions(other->shape())));
  }
  if (const auto axes = axis_ + 1 + slides_.size(); in.size() != axes) {
    throw Error(fmt::format("the input must have {} axes, but has shape {}", axes, Dimensions(in)));
  }
  if (in[axis_] != inputs_) {
    throw Error(fmt::format("the input has {} channels (its shape is {}), but the weights take {}",
                            in[axis_], Dimensions(in), inputs_));
  }

  Shape out(in.begin(), in.begin() + axis_);
  out.push_back(outputs_);
  for (const plan::Slide& slide : slides_) {
    const int input = in[out.size()];
    const std::int64_t length = direction_ == Direction::kFineToCoarse
                                    ? slide.Positions(input)
                                    : slide.TransposedLength(input);
    if (length < 1) {
      throw Error(fmt::format("a kernel that spans {} leaves no output from {} pixels with pad {}",
                              slide.reach(), input, slide.pad));
    }
    out.push_back(internal::CheckedLength(length));
  }
  for (Blob* blob : top) blob->Reshape(out);

  const Blob& coarse = direction_ == Direction::kFineToCoarse ? *top[0] : *bottom[0];
  multiply_adds_ = static_cast<double>(coarse.count()) * weight(0).count(1) * top.size();
}

std::span<const float> FilterBank::bias() const {
  return blobs().size() > 1 ? weight(1).cpu_span() : std::span<const float>();
}

void FilterBank::Forward_cpu(Bottoms bottom, Tops top) {
  for (std::size_t i = 0; i < bottom.size(); ++i) {
    float* y = top[i]->mutable_cpu_data();
    const std::span start = bias();
    AxisSplit::Of(*top[i], axis_).ForEach([&](int at, int c) {
      y[at] = start.empty() ? 0 : start[c];
    });
    Filter(*bottom[i], *top[i]);
  }
}

void FilterBank::Lower(Ops& ops, BottomTensors bottom, TopTensors top) const {
  const plan::Filter filter{slides_, &weight(0), optional_weight(1), groups_,
                            direction_ == Direction::kCoarseToFine};
  const auto with_one_batch_axis = [&](const Shape& shape) {
    Shape batched = {internal::CheckedCount(std::span(shape).first(axis_))};
    batched.insert(batched.end(), shape.begin() + axis_, shape.end());
    return batched;
  };
  for (std::size_t i = 0; i < bottom.size(); ++i) {
    const Tensor x = bottom[i].Reshaped(with_one_batch_axis(bottom[i].shape()));
    top[i] = plan::Builder::Of(ops)
                 .Convolve(x, filter, with_one_batch_axis(top[i].shape()))
                 .Reshaped(top[i].shape());
  }
}

void FilterBank::Filter(const Blob& bottom, Blob& top) {
  const bool to_coarse = direction_ == Direction::kFineToCoarse;
  const Blob& fine_blob = to_coarse ? bottom : top;
  const Blob& coarse_blob = to_coarse ? top : bottom;
  const auto fine = AxisSplit::Of(fine_blob, axis_);
  const auto coarse = AxisSplit::Of(coarse_blob, axis_);
  const auto kernels = AxisSplit::Of(weight(0), 1);
  const int coarse_in_group = coarse.middle / groups_;
  const float* w = weight(0).cpu_data();
  const float* x = bottom.cpu_data();
  float* y = top.mutable_cpu_data();
  partners_.resize(coarse.inner);
  row_.resize(coarse.inner);

  for (int tap = 0; tap < kernels.inner; ++tap) {
    for (int p = 0; p < coarse.inner; ++p) {
      partners_[p] = PixelUnder(slides_, tap, p, std::span(coarse_blob.shape()).subspan(axis_ + 1),
                                std::span(fine_blob.shape()).subspan(axis_ + 1));
    }
    for (int plane = 0; plane < fine.outer * fine.middle; ++plane) {
      const int n = plane / fine.middle;
      const int f = plane % fine.middle;
      const int fine_at = fine.index(n, f, 0);
      // `row_` is what this tap of this fine channel has to do with each coarse pixel.
      for (int p = 0; p < coarse.inner; ++p) {
        row_[p] = to_coarse && partners_[p] >= 0 ? x[fine_at + partners_[p]] : 0;
      }
      const int first = f / kernels.middle * coarse_in_group;
      for (int c = first; c < first + coarse_in_group; ++c) {
        const int coarse_at = coarse.index(n, c, 0);
        AddScaled(to_coarse ? row_.data() : x + coarse_at,
                  w[kernels.index(c, f % kernels.middle, tap)],
                  to_coarse ? y + coarse_at : row_.data(), coarse.inner);
      }
      for (int p = 0; !to_coarse && p < coarse.inner; ++p) {
        if (partners_[p] >= 0) y[fine_at + partners_[p]] += row_[p];
      }
    }
  }
}

}  // namespace infer::layers
