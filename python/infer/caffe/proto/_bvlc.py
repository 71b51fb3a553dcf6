"""The messages of BVLC's Caffe 1.0, in the notation that `_schema` describes."""

NETS = """
Phase = TRAIN TEST

NetParameter: 1 name string, 2 layers [V1LayerParameter], 3 input [string], 4 input_dim [int32],
    5 force_backward bool, 6 state NetState, 7 debug_info bool, 8 input_shape [BlobShape],
    100 layer [LayerParameter]
NetState: 1 phase Phase TEST, 2 level int32, 3 stage [string]
NetStateRule: 1 phase Phase, 2 min_level int32, 3 max_level int32, 4 stage [string],
    5 not_stage [string]

LayerParameter: 1 name string, 2 type string, 3 bottom [string], 4 top [string],
    5 loss_weight [float], 6 param [ParamSpec], 7 blobs [BlobProto], 8 include [NetStateRule],
    9 exclude [NetStateRule], 10 phase Phase, 11 propagate_down [bool]
ParamSpec: 1 name string, 2 share_mode DimCheckMode, 3 lr_mult float 1, 4 decay_mult float 1
ParamSpec.DimCheckMode = STRICT PERMISSIVE
FillerParameter: 1 type string constant, 2 value float, 3 min float, 4 max float 1, 5 mean float,
    6 std float 1, 7 sparse int32 -1, 8 variance_norm VarianceNorm
FillerParameter.VarianceNorm = FAN_IN FAN_OUT AVERAGE

BlobShape: 1 dim [int64] packed
BlobProto: 1 num int32, 2 channels int32, 3 height int32, 4 width int32, 5 data [float] packed,
    6 diff [float] packed, 7 shape BlobShape, 8 double_data [double] packed,
    9 double_diff [double] packed
BlobProtoVector: 1 blobs [BlobProto]
Datum: 1 channels int32, 2 height int32, 3 width int32, 4 data bytes, 5 label int32,
    6 float_data [float], 7 encoded bool
"""

DATA_LAYERS = """
TransformationParameter (100 transform_param): 1 scale float 1, 2 mirror bool, 3 crop_size uint32,
    4 mean_file string, 5 mean_value [float], 6 force_color bool, 7 force_gray bool
DataParameter (107 data_param): 1 source string, 2 scale float 1, 3 mean_file string,
    4 batch_size uint32, 5 crop_size uint32, 6 mirror bool, 7 rand_skip uint32, 8 backend DB,
    9 force_encoded_color bool, 10 prefetch uint32 4
DataParameter.DB = LEVELDB LMDB
DummyDataParameter (109 dummy_data_param): 1 data_filler [FillerParameter], 2 num [uint32],
    3 channels [uint32], 4 height [uint32], 5 width [uint32], 6 shape [BlobShape]
HDF5DataParameter (112 hdf5_data_param): 1 source string, 2 batch_size uint32, 3 shuffle bool
HDF5OutputParameter (113 hdf5_output_param): 1 file_name string
ImageDataParameter (115 image_data_param): 1 source string, 2 scale float 1, 3 mean_file string,
    4 batch_size uint32 1, 5 crop_size uint32, 6 mirror bool, 7 rand_skip uint32, 8 shuffle bool,
    9 new_height uint32, 10 new_width uint32, 11 is_color bool true, 12 root_folder string
MemoryDataParameter (119 memory_data_param): 1 batch_size uint32, 2 channels uint32,
    3 height uint32, 4 width uint32
WindowDataParameter (129 window_data_param): 1 source string, 2 scale float 1, 3 mean_file string,
    4 batch_size uint32, 5 crop_size uint32, 6 mirror bool, 7 fg_threshold float 0.5,
    8 bg_threshold float 0.5, 9 fg_fraction float 0.25, 10 context_pad uint32,
    11 crop_mode string warp, 12 cache_images bool, 13 root_folder string
InputParameter (143 input_param): 1 shape [BlobShape]
ParameterParameter (145 parameter_param): 1 shape BlobShape
"""

LAYERS = """
ConvolutionParameter (106 convolution_param): 1 num_output uint32, 2 bias_term bool true,
    3 pad [uint32], 4 kernel_size [uint32], 5 group uint32 1, 6 stride [uint32],
    7 weight_filler FillerParameter, 8 bias_filler FillerParameter, 9 pad_h uint32,
    10 pad_w uint32, 11 kernel_h uint32, 12 kernel_w uint32, 13 stride_h uint32,
    14 stride_w uint32, 15 engine Engine, 16 axis int32 1, 17 force_nd_im2col bool,
    18 dilation [uint32]
ConvolutionParameter.Engine = DEFAULT CAFFE CUDNN
InnerProductParameter (117 inner_product_param): 1 num_output uint32, 2 bias_term bool true,
    3 weight_filler FillerParameter, 4 bias_filler FillerParameter, 5 axis int32 1,
    6 transpose bool
PoolingParameter (121 pooling_param): 1 pool PoolMethod, 2 kernel_size uint32, 3 stride uint32 1,
    4 pad uint32, 5 kernel_h uint32, 6 kernel_w uint32, 7 stride_h uint32, 8 stride_w uint32,
    9 pad_h uint32, 10 pad_w uint32, 11 engine Engine, 12 global_pooling bool,
    13 round_mode RoundMode
PoolingParameter.PoolMethod = MAX AVE STOCHASTIC
PoolingParameter.RoundMode = CEIL FLOOR
PoolingParameter.Engine = DEFAULT CAFFE CUDNN
SPPParameter (132 spp_param): 1 pyramid_height uint32, 2 pool PoolMethod, 6 engine Engine
SPPParameter.PoolMethod = MAX AVE STOCHASTIC
SPPParameter.Engine = DEFAULT CAFFE CUDNN
EmbedParameter (137 embed_param): 1 num_output uint32, 2 input_dim uint32, 3 bias_term bool true,
    4 weight_filler FillerParameter, 5 bias_filler FillerParameter
RecurrentParameter (146 recurrent_param): 1 num_output uint32, 2 weight_filler FillerParameter,
    3 bias_filler FillerParameter, 4 debug_info bool, 5 expose_hidden bool
PythonParameter (130 python_param): 1 module string, 2 layer string, 3 param_str string,
    4 share_in_parallel bool

BatchNormParameter (139 batch_norm_param): 1 use_global_stats bool,
    2 moving_average_fraction float 0.999, 3 eps float 1e-5
ScaleParameter (142 scale_param): 1 axis int32 1, 2 num_axes int32 1, 3 filler FillerParameter,
    4 bias_term bool, 5 bias_filler FillerParameter
BiasParameter (141 bias_param): 1 axis int32 1, 2 num_axes int32 1, 3 filler FillerParameter
LRNParameter (118 lrn_param): 1 local_size uint32 5, 2 alpha float 1, 3 beta float 0.75,
    4 norm_region NormRegion, 5 k float 1, 6 engine Engine
LRNParameter.NormRegion = ACROSS_CHANNELS WITHIN_CHANNEL
LRNParameter.Engine = DEFAULT CAFFE CUDNN
MVNParameter (120 mvn_param): 1 normalize_variance bool true, 2 across_channels bool,
    3 eps float 1e-9
SoftmaxParameter (125 softmax_param): 1 engine Engine, 2 axis int32 1
SoftmaxParameter.Engine = DEFAULT CAFFE CUDNN

ReLUParameter (123 relu_param): 1 negative_slope float, 2 engine Engine
ReLUParameter.Engine = DEFAULT CAFFE CUDNN
SigmoidParameter (124 sigmoid_param): 1 engine Engine
SigmoidParameter.Engine = DEFAULT CAFFE CUDNN
TanHParameter (127 tanh_param): 1 engine Engine
TanHParameter.Engine = DEFAULT CAFFE CUDNN
PReLUParameter (131 prelu_param): 1 filler FillerParameter, 2 channel_shared bool
ELUParameter (140 elu_param): 1 alpha float 1
SwishParameter (147 swish_param): 1 beta float 1
# Caffe requires both. Here they are optional, as forks have other blocks under the number 148.
ClipParameter (148 clip_param): 1 min float, 2 max float
PowerParameter (122 power_param): 1 power float 1, 2 scale float 1, 3 shift float
ExpParameter (111 exp_param): 1 base float -1, 2 scale float 1, 3 shift float
LogParameter (134 log_param): 1 base float -1, 2 scale float 1, 3 shift float
ThresholdParameter (128 threshold_param): 1 threshold float
DropoutParameter (108 dropout_param): 1 dropout_ratio float 0.5
EltwiseParameter (110 eltwise_param): 1 operation EltwiseOp SUM, 2 coeff [float],
    3 stable_prod_grad bool true
EltwiseParameter.EltwiseOp = PROD SUM MAX

FlattenParameter (135 flatten_param): 1 axis int32 1, 2 end_axis int32 -1
ReshapeParameter (133 reshape_param): 1 shape BlobShape, 2 axis int32, 3 num_axes int32 -1
ConcatParameter (104 concat_param): 1 concat_dim uint32 1, 2 axis int32 1
SliceParameter (126 slice_param): 1 slice_dim uint32 1, 2 slice_point [uint32], 3 axis int32 1
CropParameter (144 crop_param): 1 axis int32 2, 2 offset [uint32]
TileParameter (138 tile_param): 1 axis int32 1, 2 tiles int32
ArgMaxParameter (103 argmax_param): 1 out_max_val bool, 2 top_k uint32 1, 3 axis int32
ReductionParameter (136 reduction_param): 1 operation ReductionOp, 2 axis int32, 3 coeff float 1
ReductionParameter.ReductionOp = 1 SUM ASUM SUMSQ MEAN

LossParameter (101 loss_param): 1 ignore_label int32, 2 normalize bool,
    3 normalization NormalizationMode VALID
LossParameter.NormalizationMode = FULL VALID BATCH_SIZE NONE
AccuracyParameter (102 accuracy_param): 1 top_k uint32 1, 2 axis int32 1, 3 ignore_label int32
ContrastiveLossParameter (105 contrastive_loss_param): 1 margin float 1, 2 legacy_version bool
HingeLossParameter (114 hinge_loss_param): 1 norm Norm
HingeLossParameter.Norm = 1 L1 L2
InfogainLossParameter (116 infogain_loss_param): 1 source string, 2 axis int32 1
"""

OLD_LAYERS = """
V1LayerParameter: 1 layer V0LayerParameter, 2 bottom [string], 3 top [string], 4 name string,
    5 type LayerType, 6 blobs [BlobProto], 7 blobs_lr [float], 8 weight_decay [float],
    9 concat_param, 10 convolution_param, 11 data_param, 12 dropout_param, 13 hdf5_data_param,
    14 hdf5_output_param, 15 image_data_param, 16 infogain_loss_param, 17 inner_product_param,
    18 lrn_param, 19 pooling_param, 20 window_data_param, 21 power_param, 22 memory_data_param,
    23 argmax_param, 24 eltwise_param, 25 threshold_param, 26 dummy_data_param, 27 accuracy_param,
    29 hinge_loss_param, 30 relu_param, 31 slice_param, 32 include [NetStateRule],
    33 exclude [NetStateRule], 34 mvn_param, 35 loss_weight [float], 36 transform_param,
    37 tanh_param, 38 sigmoid_param, 39 softmax_param, 40 contrastive_loss_param, 41 exp_param,
    42 loss_param, 1001 param [string], 1002 blob_share_mode [DimCheckMode]
V1LayerParameter.DimCheckMode = STRICT PERMISSIVE
V1LayerParameter.LayerType = NONE ACCURACY BNLL CONCAT CONVOLUTION DATA DROPOUT EUCLIDEAN_LOSS
    FLATTEN HDF5_DATA HDF5_OUTPUT IM2COL IMAGE_DATA INFOGAIN_LOSS INNER_PRODUCT LRN
    MULTINOMIAL_LOGISTIC_LOSS POOLING RELU SIGMOID SOFTMAX SOFTMAX_LOSS SPLIT TANH WINDOW_DATA
    ELTWISE POWER SIGMOID_CROSS_ENTROPY_LOSS HINGE_LOSS MEMORY_DATA ARGMAX THRESHOLD DUMMY_DATA
    SLICE MVN ABSVAL SILENCE CONTRASTIVE_LOSS EXP DECONVOLUTION

V0LayerParameter: 1 name string, 2 type string, 3 num_output uint32, 4 biasterm bool true,
    5 weight_filler FillerParameter, 6 bias_filler FillerParameter, 7 pad uint32,
    8 kernelsize uint32, 9 group uint32 1, 10 stride uint32 1, 11 pool PoolMethod,
    12 dropout_ratio float 0.5, 13 local_size uint32 5, 14 alpha float 1, 15 beta float 0.75,
    16 source string, 17 scale float 1, 18 meanfile string, 19 batchsize uint32,
    20 cropsize uint32, 21 mirror bool, 22 k float 1, 50 blobs [BlobProto], 51 blobs_lr [float],
    52 weight_decay [float], 53 rand_skip uint32, 54 det_fg_threshold float 0.5,
    55 det_bg_threshold float 0.5, 56 det_fg_fraction float 0.25, 58 det_context_pad uint32,
    59 det_crop_mode string warp, 60 new_num int32, 61 new_channels int32, 62 new_height int32,
    63 new_width int32, 64 shuffle_images bool, 65 concat_dim uint32 1, 1001 hdf5_output_param
V0LayerParameter.PoolMethod = MAX AVE STOCHASTIC
"""

SOLVERS = """
SolverParameter: 1 train_net string, 2 test_net [string], 3 test_iter [int32],
    4 test_interval int32, 5 base_lr float, 6 display int32, 7 max_iter int32, 8 lr_policy string,
    9 gamma float, 10 power float, 11 momentum float, 12 weight_decay float, 13 stepsize int32,
    14 snapshot int32, 15 snapshot_prefix string, 16 snapshot_diff bool,
    17 solver_mode SolverMode GPU, 18 device_id int32, 19 test_compute_loss bool,
    20 random_seed int64 -1, 21 train_net_param NetParameter, 22 test_net_param [NetParameter],
    23 debug_info bool, 24 net string, 25 net_param NetParameter, 26 train_state NetState,
    27 test_state [NetState], 28 snapshot_after_train bool true,
    29 regularization_type string L2, 30 solver_type SolverType, 31 delta float 1e-8,
    32 test_initialization bool true, 33 average_loss int32 1, 34 stepvalue [int32],
    35 clip_gradients float -1, 36 iter_size int32 1,
    37 snapshot_format SnapshotFormat BINARYPROTO, 38 rms_decay float 0.99,
    39 momentum2 float 0.999, 40 type string SGD, 41 layer_wise_reduce bool true,
    42 weights [string]
SolverParameter.SnapshotFormat = HDF5 BINARYPROTO
SolverParameter.SolverMode = CPU GPU
SolverParameter.SolverType = SGD NESTEROV ADAGRAD RMSPROP ADADELTA ADAM
SolverState: 1 iter int32, 2 learned_net string, 3 history [BlobProto], 4 current_step int32
"""

SCHEMA = NETS + DATA_LAYERS + LAYERS + OLD_LAYERS + SOLVERS
