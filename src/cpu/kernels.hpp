#pragma once

// The table of SIMD kernels, and their arguments. A kernel does one piece of work on one thread;
// the steps decide how work is cut up. Strides are counted in floats. No kernel touches memory
// outside what its arguments describe.

#include <cstddef>
#include <cstdint>
#include <span>

#include "src/cpu/isa.hpp"
#include "src/plan/primitives.hpp"

namespace infer::cpu {

inline constexpr int kLineFloats = 64 / sizeof(float);  // In a cache line.

/// Pixels, `stride` apart, each a run of channels.
struct Source {
  const float* data = nullptr;
  std::ptrdiff_t stride = 0;

  const float* at(std::ptrdiff_t pixel, int channel = 0) const {
    return data + pixel * stride + channel;
  }

  Source From(std::ptrdiff_t pixel, std::ptrdiff_t channel = 0) const {
    return {data != nullptr ? at(pixel, channel) : nullptr, stride};
  }
};

/// Where results go, and what happens to them on the way: activation(result + bias + residual).
struct Sink {
  float* data = nullptr;
  std::ptrdiff_t stride = 0;
  const float* bias = nullptr;  // May be null, as may the residual.
  Source residual{};
  plan::Activation::Kind activation = plan::Activation::Kind::kNone;
  float low = 0;
  float high = 0;
  float parameter = 1;
  const float* slopes = nullptr;

  float* at(std::ptrdiff_t pixel, int channel = 0) const { return data + pixel * stride + channel; }

  Sink From(std::ptrdiff_t pixel, int channel = 0) const {
    Sink part = *this;
    part.data = at(pixel, channel);
    part.residual = residual.From(pixel, channel);
    if (bias != nullptr) part.bias += channel;
    if (slopes != nullptr) part.slopes += channel;
    return part;
  }
};

/// The left side of a matrix product. Its pixels are read where they lie, through a table of
/// pointers, so that a tile can cross row ends and padding at full speed.
struct Inputs {
  const float* const* table;  // [taps][pixels]: where each run of `depth` inputs starts...
  std::ptrdiff_t shift;       // ...once this is added.
  int pixels;
  int taps;
  int depth;
};

/// The rows of a panel that a product needs, as `SparseKernels::list_rows` writes them: for each
/// tile and each of its taps, a count and then so many indices below `depth`, in rising order.
struct RowLists {
  static constexpr int kMostDepth = 0xFFFF;  // The largest depth that 16-bit entries can hold.
  static constexpr int kSlack = 8;           // So many entries may be written after the last.

  const std::uint16_t* entries = nullptr;  // Null stands for all rows.
  float share = 1;                         // Of all rows. It only sets the pace of prefetching.
};

/// Some pixels times one panel of weights, or times a strip of adjacent panels. What follows the
/// weights in memory is prefetched.
struct Product {
  Inputs in;
  const float* weights;  // A panel is [taps][depth][columns, rounded up to whole vectors]; aligned.
  int columns;
  const float* scale;  // If it is not null, multiplies each column's sum before the bias is added.
  Sink sink;

  // These two are only for a single panel.
  RowLists rows{};               // Ignored unless the panel's width suits them.
  const float* start = nullptr;  // Earlier sums to go on from, as [pixels][width]; aligned.
};

/// One pixel times a matrix.
struct VectorProductJob {
  const float* inputs;
  int depth;
  Source weights;  // A row for each input, of `columns` rounded up to whole vectors; aligned.
  int columns;
  bool skip_zeros;
  const float* scale;  // As in Product.
  float* sums;         // Scratch memory, like one row.
  Sink sink;
};

/// The shares of a product's rows whose input is not zero.
struct Density {
  float of_tiles;   // In at least one pixel of a tile.
  float of_pixels;  // In a single pixel; estimated from the first of each tile.
};

/// The two ways to skip inputs that are zero: lists of rows for the dense product's tiles, and a
/// product that takes one pixel at a time. If all weights are finite, both give the same bits as
/// the dense product.
struct SparseKernels {
  int slab_depth;
  int min_panels;  // In a strip. Each is `Kernels::panel_vectors` wide.
  int max_panels;
  float break_even;  // The share of inputs that are not zero at which the dense product is as fast.

  /// Writes the entries of RowLists, which need room for `depth` + 1 for each tile and tap, and for
  /// their slack.
  Density (*list_rows)(const Inputs& in, std::uint16_t* entries);
  int tile_pixels;  // At most.

  /// Writes `masks`: [taps][slabs][pixels], a bit for each of a slab's inputs that is not zero.
  void (*find_nonzeros)(const Inputs& in, std::uint64_t* masks);

  /// `partial` is aligned, and has room for the results with their columns rounded up.
  void (*product)(const Product& product, const std::uint64_t* masks, float* partial);
};

/// One row of a window's results. Rows of the window that lie in the padding are left out.
struct WindowRow {
  std::span<const float* const> lines;  // The first pixel under each row of the window.
  std::ptrdiff_t stride;                // From pixel to pixel.
  int in_width;
  plan::Slide x;
  int width;
  int channels;
  Sink sink;
};

/// One row of results of a few channels, from inputs that have a plane for each channel.
struct PlanarRow {
  /// One row of the window.
  struct Line {
    const float* in;
    const float* weights;
  };

  std::span<const Line> lines;
  std::ptrdiff_t in_shift;  // These two are added to each line's pointers.
  std::ptrdiff_t weight_shift;
  std::span<const std::ptrdiff_t>
      taps;  // Where each begins in a line. Weights are [taps][outputs].
  std::span<const std::ptrdiff_t> outputs;  // Where each begins in `out`.
  int width;                                // Whole vectors.
  float* out;
};

/// One row of a Locate's or an Unpool's results, each of which looks at a rectangle of the inputs.
struct MaskRow {
  Source values;   // The picture's first pixel.
  Source indices;  // Likewise, for an Unpool.
  int in_width;
  plan::Interval rows;
  const plan::Interval* columns;  // One for each result.
  int first_index;                // That of the first result.
  int width;
  int channels;
  Sink sink;
};

/// Some streams of a Cell.
struct CellStreams {
  Source fed;
  Source recurrent;
  Source markers;
  Source memory;  // Null but for an LSTM.
  int streams;
  int units;
  Sink sink;
};

/// The transforms for Winograd tiles. Transformed, a tile is one run of channels for each point,
/// `plane_stride` apart, padded to whole vectors and aligned.
struct WinogradKernels {
  int axes;     // 2 if the filter and the tile are square, and 1 if they are a single row.
  int kernel;   // Along each of the axes.
  int outputs;  // Likewise.

  int side() const { return kernel + outputs - 1; }
  int points() const { return axes == 2 ? side() * side() : side(); }

  /// A tile's results along one axis of a window.
  int OutputsAlong(const plan::Slide& slide) const { return slide.kernel > 1 ? outputs : 1; }

  /// `taps` are [taps][width], and `width` is whole vectors.
  void (*filter)(const float* taps, int width, float* out, std::ptrdiff_t plane_stride);

  void (*input)(const float* const* pixels, int channels, float* out, std::ptrdiff_t plane_stride);

  /// Writes `rows` by `columns` results, which lie `down` and `across` pixels apart.
  void (*output)(const float* in, std::ptrdiff_t plane_stride, int channels, int rows, int columns,
                 std::ptrdiff_t down, std::ptrdiff_t across, const Sink& sink);
};

struct Kernels {
  int lanes;
  int panel_vectors;      // The panel's width at which `product` is fastest.
  int max_panel_vectors;  // The widest that it takes.

  void (*product)(const Product& product);
  SparseKernels sparse;
  void (*vector_product)(const VectorProductJob& job);

  void (*prefetch)(Source source, int pixels, int channels, bool to_write);

  /// Multiplies each of `rows` by `scales`, unless that is null, and returns whether all results
  /// are finite. `width` is whole vectors.
  bool (*scale_rows)(float* values, int rows, int width, const float* scales);

  /// For groups of `depth` inputs and as many results: 1, 2, 4 or 8, and at most `lanes`. For the
  /// vector of channels from c on, `weights.at(c)` is [taps of the visible rows][depth][lanes]. In
  /// the j-th of a tap's vectors, lane i is the weight from that lane's input to lane i ^ j.
  void (*depthwise)(const WindowRow& row, Source weights, int depth);

  /// With vectors along the pixels.
  void (*planar)(const PlanarRow& row);

  std::span<const WinogradKernels> winograd;

  void (*max_pool)(const WindowRow& row);

  /// Takes each float for four unsigned bytes.
  void (*max_pool_bytes)(const WindowRow& row);

  /// `padded_rows` is the window's height with the padding.
  void (*average_pool)(const WindowRow& row, int padded_rows);

  /// `scale` has one factor for each channel. It is null if, and only if, the bias is.
  void (*affine)(Source in, const float* scale, int pixels, int channels, const Sink& sink);
  void (*eltwise)(const plan::Eltwise& eltwise, Source first, Source second, int pixels,
                  int channels, const Sink& sink);

  /// `out` is `in`, or does not overlap it.
  void (*expression)(const plan::Expression& expression, const float* in, int count, float* out);

  /// `scratch` has room for channels + size floats.
  void (*lrn)(const plan::Lrn& lrn, Source in, int pixels, int channels, float* scratch,
              const Sink& sink);
  void (*normalize)(float eps, Source in, int pixels, int channels, const Sink& sink);
  void (*softmax)(Source in, int pixels, int channels, const Sink& sink);

  /// Channel c of pixel p of `in` becomes channel p of pixel c.
  void (*transpose)(Source in, int pixels, int channels, const Sink& sink);

  void (*locate)(const MaskRow& row);
  void (*unpool)(const MaskRow& row);
  void (*cell)(const CellStreams& job);
  /// Deals out each pixel's `groups` runs of channels in turn.
  void (*shuffle)(Source in, int pixels, int groups, int group_size, const Sink& sink);
};

/// Null if this build or this machine lacks the instruction set.
const Kernels* KernelsFor(Isa isa);

}  // namespace infer::cpu
