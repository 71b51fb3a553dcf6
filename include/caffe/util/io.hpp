#pragma once

#include "caffe/common.hpp"
#include "caffe/proto/caffe.pb.h"

namespace caffe {

// On failure, the functions that end in OrDie throw. The others log the reason and return false.

template <class Message>
void ReadProtoFromBinaryFileOrDie(const string& file, Message* message) {
  message->ReadBinaryFile(file);
}

template <class Message>
void ReadProtoFromTextFileOrDie(const string& file, Message* message) {
  message->ReadTextFile(file);
}

template <class Message>
bool ReadProtoFromBinaryFile(const string& file, Message* message) try {
  message->ReadBinaryFile(file);
  return true;
} catch (const infer::Error& error) {
  LOG(ERROR) << error.what();
  return false;
}

template <class Message>
bool ReadProtoFromTextFile(const string& file, Message* message) try {
  message->ReadTextFile(file);
  return true;
} catch (const infer::Error& error) {
  LOG(ERROR) << error.what();
  return false;
}

/// Writes a message that `Net::ToProto` has filled.
inline void WriteProtoToBinaryFile(const NetParameter& message, const string& file) {
  message.WriteBinaryFile(file);
}

}  // namespace caffe
