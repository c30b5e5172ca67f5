// Cooked NNEF models over several runs: state that they keep, and symbols that become lengths.
#include <doctest/doctest.h>

#include "engine/cook/cook.hpp"
#include "jink/runner.hpp"
#include "tests/loaders/nnef/folder.hpp"

namespace jink::test {
namespace {

// Runs a cooked model whose first input and output are f32, and whose other inputs are state, which it carries.
class Player {
 public:
  explicit Player(const Folder& folder, const cook::Options& options = {})
      : file_(cook::cook(open_folder(folder), options).file),
        model_(Model::load(file_.data.data(), file_.data.size())),
        runner_(Runner::create(model_)),
        state_(model_.info().input_count, Buffer(buffer_bytes)) {}

  // Gives the first `count` elements of the first output.
  Numbers run(const std::vector<float>& x, std::size_t count, std::size_t rows = 1,
              std::vector<std::int64_t> lengths = {}) {
    std::vector<jink_input> inputs{input(x)};
    for (std::size_t i = 1; i < state_.size(); ++i) inputs.push_back(input(bytes_of(state_[i], model_.input(i), rows)));
    std::vector<Buffer> results(model_.info().output_count, Buffer(buffer_bytes));
    std::vector<float> y(count);
    std::vector<jink_output> outputs{output(y)};
    for (std::size_t i = 1; i < results.size(); ++i)
      outputs.push_back(output(bytes_of(results[i], model_.output(i), rows)));
    jink_run request = make_run(rows, inputs, outputs);
    request.lengths = lengths.data();
    request.length_count = lengths.size();
    jink_error error{};
    REQUIRE_MESSAGE(runner_.run(request, &error) == JINK_OK, std::string(error.message));
    for (std::size_t i = 1; i < state_.size(); ++i) state_[i] = results.at(model_.input(i).state_partner);
    return {y.begin(), y.end()};
  }

 private:
  using Buffer = std::vector<std::byte>;
  static constexpr std::size_t buffer_bytes = 1024;

  static std::span<std::byte> bytes_of(Buffer& buffer, const jink_tensor_info& port, std::size_t rows) {
    REQUIRE(port.row_bytes * rows <= buffer.size());
    return std::span(buffer).first(port.row_bytes * rows);
  }

  cook::Bytes file_;
  Model model_;
  Runner runner_;
  std::vector<Buffer> state_;
};

Folder tract_model(const std::string& shape, const std::string& body, const std::string& fragments = "") {
  return {{"graph.nnef", fmt::format("version 1.0;\n{}{}\ngraph g(x) -> (y) {{\nx = external(shape = {});\n{}\n}}",
                                     tract_dialect, fragments, shape, body)}};
}

Folder running_sum(const std::string& shape, const std::string& initial, const std::string& options = "") {
  return tract_model(
      shape,
      fmt::format(
          "y = tract_core_scan(body = 'body', scan = [('now', x, 1, 1)], full = [], state = [('sum', {}, 'next')], "
          "output = [('next', 'full', 1, 1)] {});",
          initial, options),
      "fragment body(now: tensor<scalar>, sum: tensor<scalar>) -> (next: tensor<scalar>) { next = sum + now; }");
}

TEST_CASE("an updated variable starts from its file, and is carried even through zero") {
  Folder folder = model_of("v = variable(shape = [1], label = 'v'); y = x * v; next = update(v, v + x);", {1});
  folder["v.dat"] = tensor_file(numbers({1}, {5}));
  for (const cook::Options& options : {cook::Options{}, cook::Options{.states = {{"next", "v"}}}}) {
    Player player(folder, options);
    CHECK(player.run({-5}, 1) == Numbers{-25});
    CHECK(player.run({2}, 1) == Numbers{0});
    CHECK(player.run({3}, 1) == Numbers{6});
  }
  check_tensor(outputs_of(*open_folder(folder), {numbers({1}, {2}), numbers({1}, {7})}).at(0), numbers({1}, {14}));
}

TEST_CASE("a scan keeps its state between runs, unless the file says otherwise") {
  const auto second_run = [](const Folder& folder) {
    Player player(folder);
    player.run({-4, -6}, 2);
    return player.run({1, 2}, 2);
  };
  CHECK(second_run(running_sum("[1, 2]", "[[0.0]]")) == Numbers{-9, -7});
  CHECK(second_run(running_sum("[1, 2]", "[[10.0]]")) == Numbers{1, 3});
  CHECK(second_run(running_sum("[1, 2]", "[[10.0]]", ", reset_every_turn = true")) == Numbers{11, 13});
  CHECK(second_run(running_sum("[1, 2]", "[[10.0]]", ", external_state = true")) == Numbers{11, 13});
  CHECK(second_run(running_sum("[1, 2]", "slice(x, axes = [1], begin = [0], end = [1])")) == Numbers{2, 4});

  Player rows(running_sum("[N, 2]", "tract_core_broadcast([[10.0]], shape = [N, 1])"));
  CHECK(rows.run({1, 2, 30, 40}, 4, 2) == Numbers{11, 13, 40, 80});
  CHECK(rows.run({1, 1, 1, 1}, 4, 2) == Numbers{14, 15, 81, 82});
}

TEST_CASE("a symbol becomes a length") {
  const cook::Options options{.dims = {{"S", {2, 6}}}};
  const auto check = [&](const Folder& folder, const Numbers& of_two, const Numbers& of_five) {
    INFO(folder.at("graph.nnef"));
    Player player(folder, options);
    const auto run = [&](const std::vector<float>& x) {
      const Numbers& want = x.size() == 2 ? of_two : of_five;
      Numbers got = player.run(x, 16, 1, {std::ssize(x)});
      got.resize(want.size());
      check_tensor(numbers({std::ssize(got)}, got), numbers({std::ssize(want)}, want));
    };
    run({1, 2, 3, 4, 5});
    run({1, 2});
  };
  const auto of = [](const std::string& body) { return tract_model("[N, 1, S]", body); };
  check(of("y = slice(x, axes = [2], begin = [S - 2], end = [S]);"), {1, 2}, {4, 5});
  check(of("y = sum_reduce(x, axes = [2]) / S + 0.5 * S;"), {2.5}, {5.5});
  check(of("y = reshape(concat([x, -x], axis = 1), shape = [N, 2 * S]);"), {1, 2, -1, -2}, {1, 2, 3, 4, 5, -1});
  check(of("y = conv(x, [[[1.0, 1.0, 1.0]]], stride = [2]);"), {3}, {3, 9, 9});
  check(of("y = tract_core_downsample(x, axis = 2, stride = -2);"), {2}, {5, 3, 1});
  check(of("y = x * reshape(tract_core_cast(tract_core_range(0, S, step = 1), to = 'f32'), shape = [1, 1, S]);"),
        {0, 2}, {0, 2, 6, 12, 20});
  check(of("y = multilinear_upsample(x, factor = [2]);"), {1, 1.25, 1.75, 2}, {1, 1.25, 1.75, 2.25, 2.75});
  check(of("size = tract_core_shape_of(x); y = tract_core_broadcast(max_reduce(x, axes = [2]), shape = size);"), {2, 2},
        {5, 5, 5, 5, 5});
  check(running_sum("[N, S]", "tract_core_broadcast([[0.0]], shape = [N, 1])", ", reset_every_turn = true"), {1, 3},
        {1, 3, 6, 10, 15});
}

TEST_CASE("a pulse is delayed, padded and summed from where its stream starts") {
  const auto check = [](const std::string& body, const Numbers& first, const Numbers& second) {
    INFO(body);
    for (const bool keep_state : {false, true}) {
      Player player(tract_model("[N, 2]", body), {.keep_state = keep_state});
      CHECK(player.run({1, 2}, first.size()) == first);
      CHECK(player.run({3, 4}, second.size()) == second);
    }
  };
  check("y = tract_pulse_delay(x, axis = 1, delay = 1, overlap = 1);", {0, 0, 1}, {1, 2, 3});
  check("y = tract_pulse_mask(x, axis = 1, begin = 3, end = S + 3, value = 9.0);", {9, 9}, {9, 4});
  check("y = tract_pulse_cumsum(x, axis = 1, exclusive = false, skip = 1);", {0, 2}, {5, 9});
  const std::string pad =
      "d = tract_pulse_delay(x, axis = 1, delay = 0, overlap = 1); y = tract_pulse_pulse_pad(d, axis = 1, before = 1, "
      "begin_input = 1, overlap = 1, after = 0, end_input = S + 1, ";
  check(pad + "border = 'constant', value = 9.0);", {9, 1, 2}, {2, 3, 4});
  check(pad + "border = 'replicated');", {1, 1, 2}, {2, 3, 4});
}

TEST_CASE("a scan behind a delay waits for its stream") {
  Player player(running_sum("[N, 2]", "tract_core_broadcast([[10.0]], shape = [N, 1])", ", skip = 3"));
  player.run({1, 2}, 2);
  CHECK(player.run({3, 4}, 2)[1] == 14);
  CHECK(player.run({5, 6}, 2) == Numbers{19, 25});
}

}  // namespace
}  // namespace jink::test
