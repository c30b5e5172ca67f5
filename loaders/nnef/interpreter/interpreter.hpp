// Runs a document's assignments, expanding fragments and calling the builder for each operation.
#pragma once

#include <string_view>
#include <unordered_map>

#include "loaders/nnef/interpreter/call.hpp"
#include "loaders/nnef/syntax/text.hpp"

namespace jink::nnef {

struct Operation;

// A model's files, parsed.
struct Model {
  Text graph_text, quantization_text;
  Document document;
  Quantizations quantizations;
};

class Interpreter final : Context {
 public:
  Interpreter(const Model& model, Variables& variables, Builder& builder);

  // Gives a value to one of tract's symbols, which fragments see as well.
  void define_symbol(std::string_view name, const Extent& extent);

  // Gives a value to a name in the graph, quantized as graph.quant says.
  void define(std::string_view name, Item item);

  // Runs one of the graph's own assignments. Errors give its place and name.
  void execute(const Assignment& assignment);

  Item evaluate(const Expression& expression);
  const Item* find(std::string_view name) const;
  CarriedState& carried_state() override { return carried_state_; }

 private:
  struct Frame {
    std::unordered_map<std::string_view, Item> names;
    Generic generic = Generic::none;
  };

  const Document& document() const override { return model_.document; }
  Variables& variables() override { return variables_; }
  bool inside_fragment() const override { return frames_.size() > 1; }
  std::vector<Item> expand(const Fragment& fragment, Arguments arguments, Generic generic) override;
  void spend(std::int64_t work) override;

  void assign(const Expression& target, const Item& item);
  Item quantize(const Expression& entry, Item item);

  Item compute(const Expression& expression);
  Item look_up(std::string_view name) const;
  bool holds(const Expression& condition);
  Item evaluate_sequence(const Expression& sequence);
  Item evaluate_unary(const Expression& unary);
  Item evaluate_chain(const Expression& chain);
  Item evaluate_subscript(const Expression& subscript);
  Item evaluate_comprehension(const Expression& comprehension);
  Item evaluate_invocation(const Expression& invocation, bool result_is_quantized);
  Arguments evaluate_arguments(const Expression& invocation);

  Item invoke(std::string_view name, Arguments arguments, Generic generic, bool result_is_quantized);
  Item run(const Operation& operation, Arguments arguments, Generic generic = Generic::none,
           bool result_is_quantized = false);

  const Model& model_;
  Variables& variables_;
  Builder& builder_;
  std::unordered_map<std::string_view, Item> symbols_;
  CarriedState carried_state_;
  std::vector<Frame> frames_{1};  // The graph's, then one for each fragment that is being expanded.
  std::int64_t depth_ = 0;        // Of expressions, in all frames together.
  std::int64_t work_left_;
};

}  // namespace jink::nnef
