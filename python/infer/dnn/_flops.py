"""A layer's floating-point operations, as OpenCV counts them."""

import math

import infer

_FOR_EACH_VALUE = {
    "AbsVal": 1,
    "BNLL": 5,
    "BatchNorm": 3,
    "ELU": 2,
    "PReLU": 1,
    "ReLU": 1,
    "ReLU6": 2,
    "Scale": 2,
    "Sigmoid": 3,
    "Softmax": 4,
    "TanH": 1,
}


def _for_each_result(net: infer.Net, layer: infer.LayerInfo, params: infer.Params) -> int:
    if layer.type == "Convolution":
        return 2 * math.prod(layer.weights[0].shape[1:]) + 1
    if layer.type == "InnerProduct":
        return 3 * layer.weights[0].shape[1]
    if layer.type == "Eltwise":
        return len(layer.bottoms)
    if layer.type != "Pooling":
        return _FOR_EACH_VALUE.get(layer.type, 0)
    pooling = params.block("pooling_param")
    side = pooling.get("kernel_size", 0)
    window = pooling.get("kernel_h", side) * pooling.get("kernel_w", side)
    divides = pooling.get("pool", "MAX") != "MAX"
    return (window or math.prod(net.blobs[layer.bottoms[0]].shape[2:])) + divides


def count(net: infer.Net, layer: infer.LayerInfo, params: infer.Params) -> int:
    """0 for a type that only moves values, and for an unusual one."""
    if layer.type == "Deconvolution":
        inputs = sum(math.prod(net.blobs[bottom].shape) for bottom in layer.bottoms)
        return 2 * inputs * math.prod(layer.weights[0].shape[1:])
    results = sum(math.prod(net.blobs[top].shape) for top in layer.tops)
    return results * _for_each_result(net, layer, params)
