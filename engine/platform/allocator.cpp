#include "engine/platform/allocator.hpp"

#include <algorithm>
#include <new>

#include "engine/platform/huge_pages.hpp"
#include "engine/platform/status.hpp"

namespace jink {
namespace {

// A block that fills a quarter of a huge page or more is given whole ones, where the system has them. Small pages lie
// anywhere, so weights that would fit the second-level cache crowd into some of its sets and push each other out.
std::size_t alignment_for(std::size_t size, std::size_t least) {
  return platform::has_huge_pages && size >= platform::huge_page_bytes / 4 ? platform::huge_page_bytes : least;
}

void* allocate_on_heap(void* /*context*/, std::size_t size, std::size_t least_alignment) {
  const std::size_t alignment = alignment_for(size, least_alignment);
  size = static_cast<std::size_t>(round_up(size, alignment));
  auto* memory = static_cast<std::byte*>(::operator new(size, std::align_val_t{alignment}, std::nothrow));
  if (memory && alignment != least_alignment) platform::prefer_huge_pages({memory, size});
  return memory;
}

void free_on_heap(void* /*context*/, void* memory, std::size_t size, std::size_t least_alignment) {
  ::operator delete(memory, std::align_val_t{alignment_for(size, least_alignment)});
}

constexpr jink_allocator heap = {.allocate = allocate_on_heap, .deallocate = free_on_heap};

}  // namespace

Block::~Block() {
  if (data()) allocator_.deallocate(allocator_.context, data(), bytes_.size(), JINK_ALIGNMENT);
}

jink_status Block::allocate(const jink_allocator& allocator, std::uint64_t size, const char* purpose,
                            jink_error* error) {
  if (!allocator.allocate != !allocator.deallocate) {
    return fail(error, JINK_ERROR_ARGUMENT, {"an allocator needs both of its functions, or neither"});
  }
  Block block;
  block.allocator_ = allocator.allocate ? allocator : heap;

  const auto rounded = static_cast<std::size_t>(round_up(std::max<std::uint64_t>(size, 1), JINK_ALIGNMENT));
  void* memory = size <= PTRDIFF_MAX ? block.allocator_.allocate(allocator.context, rounded, JINK_ALIGNMENT) : nullptr;
  if (!memory) return fail(error, JINK_ERROR_MEMORY, {"cannot allocate ", size, " bytes for ", purpose});

  block.bytes_ = {static_cast<std::byte*>(memory), rounded};
  if (!is_aligned(memory)) return fail(error, JINK_ERROR_ARGUMENT, {"the allocator ignored the alignment asked of it"});
  swap(block);
  return JINK_OK;
}

}  // namespace jink
