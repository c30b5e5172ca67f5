#pragma once

#include <cstdint>

namespace jink::linalg {

// WebAssembly cannot flush denormals, so its results can differ from other targets', and so does its fingerprint.
#if defined(__wasm__)
inline constexpr bool flushes_denormals = false;
#else
inline constexpr bool flushes_denormals = true;
#endif

// Sets the whole floating-point mode that Jink's arithmetic is defined in (round to nearest, denormals flushed, traps
// off) and gives the thread its own mode back at the end of the scope. Every kernel runs inside one.
class FloatMode {
 public:
  FloatMode() { enter(); }
  ~FloatMode() { leave(); }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

  // Calls out to the host in the host's own mode. The call may come back on another thread, as a fibre does.
  template <class Call>
  void outside(Call call) {
    leave();
    call();
    enter();
  }

 private:
  void enter();
  void leave() const;

  std::uint64_t saved_;
};

}  // namespace jink::linalg
