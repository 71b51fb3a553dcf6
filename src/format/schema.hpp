#pragma once

// The numbers of those fields of Caffe's binary messages that infer reads or writes.

namespace infer::format::schema {

namespace net {
inline constexpr int kName = 1;
inline constexpr int kV1Layer = 2;
inline constexpr int kLayer = 100;
}  // namespace net

namespace layer {
inline constexpr int kName = 1;
inline constexpr int kType = 2;
inline constexpr int kBottom = 3;
inline constexpr int kTop = 4;
inline constexpr int kBlobs = 7;
}  // namespace layer

namespace v1_layer {
inline constexpr int kV0Layer = 1;
inline constexpr int kName = 4;
inline constexpr int kBlobs = 6;
}  // namespace v1_layer

namespace v0_layer {
inline constexpr int kName = 1;
inline constexpr int kBlobs = 50;
}  // namespace v0_layer

namespace blob {
inline constexpr int kLastLegacyAxis = 4;  // Fields 1 to 4 are the axes of an old, 4-D shape.
inline constexpr int kData = 5;
inline constexpr int kShape = 7;
inline constexpr int kDoubleData = 8;
inline constexpr int kRawType = 10;  // These two are NVCaffe's.
inline constexpr int kRawData = 12;
inline constexpr int kShapeDim = 1;  // Within kShape.
}  // namespace blob

}  // namespace infer::format::schema
