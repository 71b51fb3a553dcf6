#pragma once

// OpenCV's `cv::dnn` with the Caffe importer that OpenCV 5 lacks. Include this, and write
// `infer::dnn` for `cv::dnn`:
//
//     infer::dnn::Net net = infer::dnn::readNetFromCaffe("deploy.prototxt", "weights.caffemodel");
//     net.setInput(infer::dnn::blobFromImage(picture));
//     cv::Mat scores = net.forward();
//
// It needs C++11, and OpenCV 4 or 5 with its dnn module. Link libinfer, which CMake offers without
// the need for C++20 as infer::infer_dnn. Errors are thrown as cv::Exception. See docs/opencv.md.

#include "infer/dnn/layer_factory.hpp"
#include "infer/dnn/model.hpp"
#include "infer/dnn/net.hpp"
#include "infer/dnn/opencv_names.hpp"
#include "infer/dnn/read.hpp"
