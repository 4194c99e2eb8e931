#include <cstdint>
#include <limits>

#include "primitives/core/cuda.cuh"
#include "primitives/core/staging.cuh"

namespace mrirecon::cuda {
namespace {

__global__ void do_nothing() {}

cudaMemoryType type_of(const void* memory) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, memory));
  return attributes.type;
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal) : ordinal_(ordinal) {
    int count = 0;
    check(cudaGetDeviceCount(&count));
    if (ordinal >= count) throw Error("there is no GPU {}: this machine has {}", ordinal, count);
    check(cudaSetDevice(ordinal));
    check(cudaGetDeviceProperties(&properties_, ordinal));
    open_queue();
    // Fails here, rather than mid-reconstruction, on a GPU that this build has no code for.
    launch(do_nothing, 1, 1, 0, stream_.get());
  }
  /// Many siblings copy side by side, so each needs only small pinned buffers.
  CudaDevice(int ordinal, const cudaDeviceProp& properties)
      : ordinal_(ordinal), properties_(properties), staging_bytes_(std::size_t{512} << 10) {
    check(cudaSetDevice(ordinal));
    open_queue();
  }
  ~CudaDevice() override { cudaStreamSynchronize(stream_.get()); }

  [[nodiscard]] std::string name() const override { return fmt::format("cuda:{}", ordinal_); }
  [[nodiscard]] std::string hardware() const override { return properties_.name; }
  [[nodiscard]] const Catalog* catalog() const override { return &module_catalog(); }
  [[nodiscard]] std::size_t available_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    std::uint64_t reserved = 0;
    std::uint64_t used = 0;
    check(cudaSetDevice(ordinal_));
    check(cudaMemGetInfo(&free, &total));
    check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &reserved));
    check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrUsedMemCurrent, &used));
    return free + reserved - used;
  }

  void* allocate(std::size_t bytes) override {
    void* memory = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream());
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw Error("the GPU ran out of memory while allocating {} MiB; use --device cpu or --virtual-coils",
                  bytes >> 20);
    }
    check(status);
    return memory;
  }
  void release(void* memory) noexcept override { cudaFreeAsync(memory, stream_.get()); }
  void zero(void* memory, std::size_t bytes) override { check(cudaMemsetAsync(memory, 0, bytes, stream())); }
  // Pageable host memory is done with on return. Whoever may have pinned memory also waits.
  void copy(void* to, const void* from, std::size_t bytes) override {
    cudaStream_t queue = stream();
    const auto goes = [&](cudaMemoryType source, cudaMemoryType target) {
      return bytes >= staging_bytes_ && type_of(from) == source && type_of(to) == target;
    };
    if (goes(cudaMemoryTypeUnregistered, cudaMemoryTypeDevice)) {
      staging().upload(static_cast<char*>(to), static_cast<const char*>(from), bytes);
    } else if (goes(cudaMemoryTypeDevice, cudaMemoryTypeUnregistered)) {
      staging().download(static_cast<char*>(to), static_cast<const char*>(from), bytes);
    } else if (bytes > 0) {
      check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue));
    }
  }
  void wait() override { check(cudaStreamSynchronize(stream())); }

  void trim() override {
    wait();
    check(cudaMemPoolTrimTo(pool_.get(), 0));
  }
  void follow(void* other) override { order(static_cast<cudaStream_t>(other), stream()); }
  void lead(void* other) override { order(stream(), static_cast<cudaStream_t>(other)); }

  [[nodiscard]] cudaStream_t stream() const {
    check(cudaSetDevice(ordinal_));
    return stream_.get();
  }
  [[nodiscard]] int multiprocessors() const { return properties_.multiProcessorCount; }
  Cache& cache() { return cache_; }

 private:
  [[nodiscard]] std::unique_ptr<Device> open_another() const override {
    return std::make_unique<CudaDevice>(ordinal_, properties_);
  }

  void open_queue() {
    stream_ = make_stream();
    mark_ = make_event();
    // A pool of our own that keeps what is freed, so that planning slice after slice does not call the driver.
    cudaMemPoolProps settings{};
    settings.allocType = cudaMemAllocationTypePinned;
    settings.location = {cudaMemLocationTypeDevice, ordinal_};
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &settings));
    pool_.reset(pool);
    std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  }

  Staging& staging() { return staging_ ? *staging_ : staging_.emplace(stream_.get(), staging_bytes_); }

  void order(cudaStream_t first, cudaStream_t second) {
    check(cudaEventRecord(mark_.get(), first));
    check(cudaStreamWaitEvent(second, mark_.get()));
  }

  int ordinal_;
  cudaDeviceProp properties_{};
  std::size_t staging_bytes_ = std::size_t{8} << 20;
  Owned<cudaStream_t> stream_{nullptr, cudaStreamDestroy};
  Owned<cudaEvent_t> mark_{nullptr, cudaEventDestroy};
  Owned<cudaMemPool_t> pool_{nullptr, cudaMemPoolDestroy};
  std::optional<Staging> staging_;
  Cache cache_;
};

}  // namespace

Owned<cudaStream_t> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

Owned<cudaEvent_t> make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return {event, cudaEventDestroy};
}

cudaStream_t stream_of(Device& device) { return static_cast<CudaDevice&>(device).stream(); }

int multiprocessors(Device& device) { return static_cast<CudaDevice&>(device).multiprocessors(); }

Cache& cache_of(Device& device) { return static_cast<CudaDevice&>(device).cache(); }

Catalog& module_catalog() {
  static Catalog catalog;
  return catalog;
}

}  // namespace mrirecon::cuda

/// The module's one entry point. The caller owns the result.
extern "C" [[gnu::visibility("default")]] mrirecon::Device* mrirecon_open_cuda(int ordinal) {
  return new mrirecon::cuda::CudaDevice(ordinal);
}
