// Turns the tensors of a parsed file into constants.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "loaders/onnx/model.hpp"
#include "loaders/onnx/schema.hpp"

namespace jink::onnx {

class WeightDecoder {
 public:
  WeightDecoder(cook::Resolver resolver, const graph::Limits& limits);

  // These give the element's carrier type. A constant never points into the model's own file, so that file can be
  // released after the import. It may point into external data.
  Tensor decode(const proto::TensorProto& tensor);
  Tensor decode(const proto::SparseTensorProto& tensor);

 private:
  Shape checked_shape(const std::vector<std::int64_t>& extents, Element element) const;
  cook::Bytes stored_bytes(const proto::TensorProto& tensor, std::size_t size);
  cook::Bytes external_bytes(const proto::TensorProto& tensor, std::size_t size);
  const cook::Bytes& external_file(const std::string& path);

  cook::Resolver resolver_;
  graph::Limits limits_;
  std::map<std::string, cook::Bytes> files_;
};

}  // namespace jink::onnx
