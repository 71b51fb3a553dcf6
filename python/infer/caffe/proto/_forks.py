"""What the engine takes from other forks, in the notation that `_schema` describes.

Forks give the same numbers to different fields, so none of these has its fork's number. They are
read from a prototxt by name, and in a fork's caffemodel they stay unknown fields. A default is
given where the engine has one. Add new definitions at the end, so that no private number changes.
"""

ADDED_FIELDS = """
ConvolutionParameter: hole [uint32], hole_h uint32, hole_w uint32
PoolingParameter: ceil_mode bool true
BatchNormParameter: scale_bias bool, scale_filler FillerParameter, bias_filler FillerParameter
DropoutParameter: scale_train bool true, sample_weights_test bool
ParameterParameter: filler FillerParameter
PriorBoxParameter: width [float], height [float], offset_h [float], offset_w [float],
    denser_prior_boxes bool
DetectionOutputParameter: clip bool
NonMaximumSuppressionParameter: soft_nms bool, theta float
"""

LAYERS = """
DenseImageDataParameter (dense_image_data_param): source string, batch_size uint32,
    rand_skip uint32, shuffle bool, new_height uint32, new_width uint32, crop_height uint32,
    crop_width uint32, is_color bool true, mirror bool, root_folder string
Convolution3DParameter (convolution3d_param): num_output uint32, bias_term bool true,
    kernel_size uint32, stride uint32 1, pad uint32, kernel_depth uint32, temporal_stride uint32 1,
    temporal_pad uint32, group uint32 1, filter_group uint32 1, weight_filler FillerParameter,
    bias_filler FillerParameter
Pooling3DParameter (pooling3d_param): pool PoolMethod, kernel_size uint32, stride uint32 1,
    pad uint32, kernel_depth uint32, temporal_stride uint32 1
Pooling3DParameter.PoolMethod = MAX AVE STOCHASTIC
UnpoolingParameter (unpooling_param): unpool UnpoolMethod, unpool_size uint32, unpool_h uint32,
    unpool_w uint32, kernel_size uint32, kernel_h uint32, kernel_w uint32, stride uint32 1,
    stride_h uint32, stride_w uint32, pad uint32, pad_h uint32, pad_w uint32
UnpoolingParameter.UnpoolMethod = MAX AVE TILE
LSTMParameter (lstm_param): num_output uint32, clipping_threshold float,
    weight_filler FillerParameter, bias_filler FillerParameter, batch_size uint32 1
ContinuationIndicatorParameter (continuation_indicator_param): time_step uint32,
    batch_size uint32, axis int32

BNParameter (bn_param): scale_filler FillerParameter, shift_filler FillerParameter, bn_mode BNMode,
    slope_filler FillerParameter, bias_filler FillerParameter, momentum float, eps float 1e-5,
    frozen bool, engine Engine
BNParameter.BNMode = LEARN INFERENCE
BNParameter.Engine = DEFAULT CAFFE CUDNN
WeightlessNormalizeParameter (normalize_param): normalize_type string L2, fix_gradient bool,
    bp_norm bool
GRNParameter (grn_param): bias float 1e-7
ReLU6Parameter (relu6_param): negative_slope float
InsanityParameter (insanity_param): lb float 5, ub float 10

CropCenterParameter (crop_center_param): crop_size [uint32]
TransposeParameter (transpose_param): dim [int32]
ReverseParameter (reverse_param): axis int32
FlipParameter (flip_param): flip_width bool true, flip_height bool
ReorgParameter (reorg_param): stride uint32, reverse bool
ShuffleChannelParameter (shuffle_channel_param): group uint32 1
InterpParameter (interp_param): height int32, width int32, zoom_factor int32 1,
    shrink_factor int32 1, pad_beg int32, pad_end int32
UpsampleParameter (upsample_param): scale uint32 2, scale_h uint32, scale_w uint32,
    pad_out_h bool, pad_out_w bool, upsample_h uint32, upsample_w uint32
"""

DETECTION = """
YoloDetectionOutputParameter (yolo_detection_output_param): num_classes uint32, side uint32,
    num_box uint32 5, coords uint32, confidence_threshold float 0.01, nms_threshold float 0.45,
    biases [float], label_map_file string
Yolov3DetectionOutputParameter (yolov3_detection_output_param): num_classes uint32,
    num_box uint32 3, confidence_threshold float 0.01, nms_threshold float 0.45, biases [float],
    anchors_scale [uint32], mask_group_num uint32 2, mask [uint32], gaussian_box bool

ROIPoolingParameter (roi_pooling_param): pooled_h uint32, pooled_w uint32, spatial_scale float 1,
    pad_ratio float
ROIWarpingParameter (roi_warping_param): pooled_h uint32, pooled_w uint32, spatial_scale float 1
PSROIPoolingParameter (psroi_pooling_param): spatial_scale float, output_dim int32,
    group_size int32
ProposalParameter (proposal_param): feat_stride uint32 16, base_size uint32 16,
    min_size uint32 16, ratio [float], scale [float], pre_nms_topn uint32 6000,
    post_nms_topn uint32 300, nms_thresh float 0.7

BoxGroupOutputParameter (box_group_output_param): box_group_param [BoxGroupParameter],
    fg_thr float, iou_thr float 0.5, nms_type string IOU, field_whr float 2, field_xyr float 2,
    max_nms_num uint32, max_post_nms_num uint32, min_size float 15
BoxGroupParameter: stride uint32, field_w [float], field_h [float]
BBoxRegParameter (bbox_reg_param): bbox_mean [float], bbox_std [float], cls_aware bool
DecodeBBoxParameter (decode_bbox_param): gt_iou_thr float
ScaleRouteParameter (scale_route_param): low_scale float, high_scale float
"""

OLD_LAYERS = """
V1LayerParameter: unpooling_param, bn_param, interp_param
V1LayerParameter.LayerType = UNPOOLING BN CROP
"""

# The engine accepts these, and does not act on them.
IGNORED = """
NetParameter: engine string, richness int32, mem_param MemoryOptimizationParameter, quantize bool,
    default_forward_type Type, default_backward_type Type, default_forward_math Type,
    default_backward_math Type, global_grad_scale float, global_grad_scale_adaptive bool,
    eltwise_mem_sharing bool
LayerParameter: engine string, forward_type Type, backward_type Type, forward_math Type,
    backward_math Type
Type = DOUBLE FLOAT FLOAT16 INT UINT
MemoryOptimizationParameter: optimize_train bool, optimize_test bool, exclude_blob [string]
QuantizationParameter (quantization_param): bw_layer_in uint32, bw_layer_out uint32,
    bw_params uint32, scale_in [float], scale_out [float], scale_params [float],
    is_negative_input bool
FillerParameter: alpha float
"""

SCHEMA = ADDED_FIELDS + LAYERS + DETECTION + OLD_LAYERS + IGNORED
