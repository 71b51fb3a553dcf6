# What the adapter lacks is a compile error that names the feature.
include(${CMAKE_CURRENT_LIST_DIR}/../support/run.cmake)

file(WRITE ${SCRATCH}/left_out.cc [[
#include <caffe/caffe.hpp>
#include <caffe/data_layers.hpp>
#include <caffe/layers/input_layer.hpp>
#include <caffe/sgd_solvers.hpp>
#include <caffe/util/db.hpp>
using namespace caffe;
REGISTER_LAYER_CLASS(Mine);
void Use(NetParameter message, SGDSolver<float>* solver) {
  Caffe::set_phase(TEST);
  Net<float> old("file");
  Net<double> wide("file", TEST);
  solver->Step(1);
  db::GetDB("lmdb");
  message.add_layer();
  Datum datum;
  DataTransformer<float> transformer;
}
]])
execute_process(COMMAND ${CXX} -std=c++11 -fsyntax-only -I${INCLUDE} ${SCRATCH}/left_out.cc
                ERROR_VARIABLE output)
foreach(feature "layers written against" "Caffe::set_phase" "a Net without a phase" "Net<double>"
                "solvers" "reading and writing databases" "editable protobuf messages" "Datum" "DataTransformer")
  expect_output("infer leaves this out: ${feature}")
endforeach()
