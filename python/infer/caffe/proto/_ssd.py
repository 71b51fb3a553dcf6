"""What SSD's fork, weiliu89/caffe, adds, in the notation that `_schema` describes."""

DETECTION = """
LabelMap: 1 item [LabelMapItem]
LabelMapItem: 1 name string, 2 label int32, 3 display_name string

PermuteParameter (202 permute_param): 1 order [uint32]
PriorBoxParameter (203 prior_box_param): 1 min_size [float], 2 max_size [float],
    3 aspect_ratio [float], 4 flip bool true, 5 clip bool, 6 variance [float], 7 img_size uint32,
    8 img_h uint32, 9 img_w uint32, 10 step float, 11 step_h float, 12 step_w float,
    13 offset float 0.5
PriorBoxParameter.CodeType = 1 CORNER CENTER_SIZE CORNER_SIZE
DetectionOutputParameter (204 detection_output_param): 1 num_classes uint32,
    2 share_location bool true, 3 background_label_id int32,
    4 nms_param NonMaximumSuppressionParameter, 5 save_output_param SaveOutputParameter,
    6 code_type PriorBoxParameter.CodeType, 7 keep_top_k int32 -1,
    8 variance_encoded_in_target bool, 9 confidence_threshold float, 10 visualize bool,
    11 visualize_threshold float, 12 save_file string
NonMaximumSuppressionParameter: 1 nms_threshold float 0.3, 2 top_k int32, 3 eta float 1
SaveOutputParameter: 1 output_directory string, 2 output_name_prefix string,
    3 output_format string, 4 label_map_file string, 5 name_size_file string,
    6 num_test_image uint32, 7 resize_param ResizeParameter
NormalizeParameter (206 norm_param): 1 across_spatial bool true, 2 scale_filler FillerParameter,
    3 channel_shared bool true, 4 eps float 1e-10
"""

# A caffemodel holds the layers that it was trained with, and so these too.
TRAINING = """
AnnotatedDataParameter (200 annotated_data_param): 1 batch_sampler [BatchSampler],
    2 label_map_file string, 3 anno_type AnnotatedDatum.AnnotationType
BatchSampler: 1 use_original_image bool true, 2 sampler Sampler,
    3 sample_constraint SampleConstraint, 4 max_sample uint32, 5 max_trials uint32 100
Sampler: 1 min_scale float 1, 2 max_scale float 1, 3 min_aspect_ratio float 1,
    4 max_aspect_ratio float 1
SampleConstraint: 1 min_jaccard_overlap float, 2 max_jaccard_overlap float,
    3 min_sample_coverage float, 4 max_sample_coverage float, 5 min_object_coverage float,
    6 max_object_coverage float
VideoDataParameter (207 video_data_param): 1 video_type VideoType, 2 device_id int32,
    3 video_file string, 4 skip_frames uint32
VideoDataParameter.VideoType = WEBCAM VIDEO

AnnotatedDatum: 1 datum Datum, 2 type AnnotationType, 3 annotation_group [AnnotationGroup]
AnnotatedDatum.AnnotationType = BBOX
AnnotationGroup: 1 group_label int32, 2 annotation [Annotation]
Annotation: 1 instance_id int32, 2 bbox NormalizedBBox
NormalizedBBox: 1 xmin float, 2 ymin float, 3 xmax float, 4 ymax float, 5 label int32,
    6 difficult bool, 7 score float, 8 size float

TransformationParameter: 8 resize_param ResizeParameter, 9 noise_param NoiseParameter,
    10 emit_constraint EmitConstraint, 11 crop_h uint32, 12 crop_w uint32,
    13 distort_param DistortionParameter, 14 expand_param ExpansionParameter
ResizeParameter: 1 prob float 1, 2 resize_mode Resize_mode, 3 height uint32, 4 width uint32,
    5 pad_mode Pad_mode, 6 pad_value [float], 7 interp_mode [Interp_mode], 8 height_scale uint32,
    9 width_scale uint32
ResizeParameter.Resize_mode = 1 WARP FIT_SMALL_SIZE FIT_LARGE_SIZE_AND_PAD
ResizeParameter.Pad_mode = 1 CONSTANT MIRRORED REPEAT_NEAREST
ResizeParameter.Interp_mode = 1 LINEAR AREA NEAREST CUBIC LANCZOS4
NoiseParameter: 1 prob float, 2 hist_eq bool, 3 inverse bool, 4 decolorize bool,
    5 gauss_blur bool, 6 jpeg float -1, 7 posterize bool, 8 erode bool, 9 saltpepper bool,
    10 saltpepper_param SaltPepperParameter, 11 clahe bool, 12 convert_to_hsv bool,
    13 convert_to_lab bool
SaltPepperParameter: 1 fraction float, 2 value [float]
EmitConstraint: 1 emit_type EmitType, 2 emit_overlap float
EmitConstraint.EmitType = CENTER MIN_OVERLAP
DistortionParameter: 1 brightness_prob float, 2 brightness_delta float, 3 contrast_prob float,
    4 contrast_lower float, 5 contrast_upper float, 6 hue_prob float, 7 hue_delta float,
    8 saturation_prob float, 9 saturation_lower float, 10 saturation_upper float,
    11 random_order_prob float
ExpansionParameter: 1 prob float 1, 2 max_expand_ratio float 1

MultiBoxLossParameter (201 multibox_loss_param): 1 loc_loss_type LocLossType SMOOTH_L1,
    2 conf_loss_type ConfLossType, 3 loc_weight float 1, 4 num_classes uint32,
    5 share_location bool true, 6 match_type MatchType PER_PREDICTION,
    7 overlap_threshold float 0.5, 8 use_prior_for_matching bool true,
    9 background_label_id uint32, 10 use_difficult_gt bool true, 11 do_neg_mining bool,
    12 neg_pos_ratio float 3, 13 neg_overlap float 0.5, 14 code_type PriorBoxParameter.CodeType,
    16 encode_variance_in_target bool, 17 map_object_to_agnostic bool,
    18 ignore_cross_boundary_bbox bool, 19 bp_inside bool, 20 mining_type MiningType MAX_NEGATIVE,
    21 nms_param NonMaximumSuppressionParameter, 22 sample_size int32 64, 23 use_prior_for_nms bool
MultiBoxLossParameter.LocLossType = L2 SMOOTH_L1
MultiBoxLossParameter.ConfLossType = SOFTMAX LOGISTIC
MultiBoxLossParameter.MatchType = BIPARTITE PER_PREDICTION
MultiBoxLossParameter.MiningType = NONE MAX_NEGATIVE HARD_EXAMPLE
DetectionEvaluateParameter (205 detection_evaluate_param): 1 num_classes uint32,
    2 background_label_id uint32, 3 overlap_threshold float 0.5, 4 evaluate_difficult_gt bool true,
    5 name_size_file string, 6 resize_param ResizeParameter

# SSD numbers the first two 41 and 42, which BVLC has since given to other fields.
SolverParameter: eval_type string classification, ap_version string Integral,
    43 plateau_winsize [int32], 44 show_per_class_result bool
SolverState: 5 minimum_loss float 1e38, 6 iter_last_event int32
"""

SCHEMA = DETECTION + TRAINING
