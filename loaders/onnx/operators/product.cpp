// Matrix products, and the determinant.
#include "loaders/onnx/operators/product.hpp"

#include "loaders/onnx/operators/activation.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

// Integer products take a fractional factor as a real number.
Operand times(const Operand& x, float factor) {
  if (is_float(x.type()) || factor == 1) return scaled(x, factor);
  return (x.cast(Type::f64) * factor).cast(x.type());
}

Operand general_product(Call& call) {
  if (call.opset() < 7 && call.node().op.domain.empty()) call.ignore("broadcast");
  const Operand b = with_rank(call.input(1), 2, "B");
  const Operand product = times(transposed_product(call, call.input(0), b), call.number("alpha", 1));
  const std::optional<Operand> c = call.optional_input(2);
  const float beta = call.number("beta", 1);
  return c && beta != 0 && c->count() != 0 ? product + times(*c, beta) : product;
}

Results gemm(Call& call) { return general_product(call); }
Results mat_mul(Call& call) { return matmul(call.input(0), call.input(1)); }

Results fused_gemm(Call& call) {
  // An activation reads only those that it has.
  for (const char* name : {"activation_alpha", "activation_beta", "activation_gamma"}) call.ignore(name);
  const auto name = call.get<std::string_view>("activation", "");
  return name.empty() ? general_product(call) : read_activation(call, name, "activation_")(general_product(call));
}

Results fused_mat_mul(Call& call) {
  const Operand a = call.flag("transBatchA") ? call.input(0).move_axis(0, -2) : call.input(0);
  const Operand b = call.flag("transBatchB") ? call.input(1).move_axis(0, -2) : call.input(1);
  return scaled(transposed_product(call, a, b), call.number("alpha", 1));
}

// Each row is multiplied by every group's matrix, which keeps the weights packed, and the chosen products are picked.
Results grouped_mat_mul(Call& call) {
  const Operand x = with_rank(call.input(0), 2, "the input");
  const Operand given = with_rank(call.input(1), 3, "the weights");
  const Operand weights = call.flag("transB") ? given : given.move_axis(2, 1);
  const Operand all = matmul(x, weights.reshape_axes(0, 2, {weights.count(0, 2)}), true);
  const Operand groups = call.checked_indices(with_rank(call.input(2), 2, "group_indices"), weights.extent(0));
  const Operand choices = groups.unsqueeze({2}).broadcast({weights.extent(1)});
  return biased(all.reshape_axes(1, 2, weights.extents(0, 2)), call.optional_input(3)).gather_elements(choices, 1);
}

// Gaussian elimination with partial pivoting. Each round takes the first column out, and the row that leads in it.
Results det(Call& call) {
  graph::Builder& builder = call.builder();
  Operand x = call.input(0);
  if (x.extent(-1) != x.extent(-2)) invalid("matrices of shape {} are not square", graph::to_string(x.shape()));
  Operand result = x.scalar(1).broadcast(x.extents(0, x.rank() - 2)).unsqueeze({-2, -1});
  for (std::int64_t n = x.extent(-1); n > 1; --n) {
    const Operand leader = call.operand(builder.top_k(apply(Function::abs, x.slice(-1, 0, 1)), -2, 1).indices);
    const Operand lead = x.gather_elements(leader.broadcast({n}), -2);
    const Operand pivot = lead.slice(-1, 0, 1);
    const Operand kept_rows = iota(builder, n - 1).unsqueeze({1});
    const Operand rest =
        x.gather_elements((kept_rows + less_equal(leader, kept_rows).cast(Type::i64)).broadcast({n}), -2);
    const Operand divisor = select(equal(pivot, 0), 1, pivot);
    const Operand ratios = rest.slice(-1, 0, 1) / divisor;
    x = (rest - ratios * lead).slice(-1, 1, n - 1);
    const Operand sign = (1 - apply(Function::modulo, leader, 2) * 2).cast(x.type());
    result = result * pivot * sign;
  }
  return (x.extent(-1) == 0 ? result : result * x).squeeze({-2, -1});
}

constexpr Operator product_table[] = {
    {"Det", 11, det},
    {"Gemm", 1, gemm},
    {"GroupedMatMul", 29, grouped_mat_mul, "Costs as much as choosing every group."},
    {"MatMul", 1, mat_mul},
    {"FusedGemm", 1, fused_gemm, "", microsoft},
    {"FusedMatMul", 1, fused_mat_mul, "", microsoft},
    {"TransposeMatMul", 1, fused_mat_mul, "", microsoft},
};

}  // namespace

Operand transposed_product(Call& call, const Operand& a, const Operand& b) {
  const bool transposes_a = call.flag("transA") && a.rank() > 1;
  const bool transposes_b = call.flag("transB") && b.rank() > 1;
  return matmul(transposes_a ? a.move_axis(-1, -2) : a, b, transposes_b);
}

Family product_operators() { return product_table; }

}  // namespace jink::onnx
