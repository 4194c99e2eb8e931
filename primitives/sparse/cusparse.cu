#include <cusparse.h>
#include <dlfcn.h>

#include "primitives/core/cuda.cuh"
#include "primitives/sparse/cusparse.cuh"

namespace mrirecon::cuda {
namespace {

/// The one that gives the same sums every time.
constexpr cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_CSR_ALG2;

void* find_function(const char* name) {
  static void* const library = dlopen(fmt::format("libcusparse.so.{}", CUSPARSE_VER_MAJOR).c_str(), RTLD_LAZY);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw Error("cuSPARSE does not load; install it, or use --variant sparse=rows-32");
  return function;
}

#define CUSPARSE(function) reinterpret_cast<decltype(&(function))>(find_function(#function))

void check_status(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw Error("cuSPARSE: {}", CUSPARSE(cusparseGetErrorString)(status));
}

/// Makes a cuSPARSE object that `destroy` will free.
template <class Handle, class Destroy, class... Parameters, class... Arguments>
std::shared_ptr<Handle> create(cusparseStatus_t (*make)(Handle**, Parameters...), Destroy destroy,
                               Arguments... arguments) {
  Handle* handle = nullptr;
  check_status(make(&handle, arguments...));
  return {handle, destroy};
}

class WithCusparse final : public SparseProduct {
 public:
  WithCusparse(Device& device, const CsrMatrix& matrix)
      : device_(device), rows_(matrix.rows), columns_(matrix.columns) {
    cudaStream_t stream = stream_of(device);
    handle_ = create(CUSPARSE(cusparseCreate), CUSPARSE(cusparseDestroy));
    check_status(CUSPARSE(cusparseSetStream)(handle_.get(), stream));
    auto* values = const_cast<float*>(matrix.values.data());
    matrix_ =
        create(CUSPARSE(cusparseCreateCsr), CUSPARSE(cusparseDestroySpMat), rows_, columns_, matrix.values.size(),
               const_cast<std::int32_t*>(matrix.row_starts.data()), const_cast<std::int32_t*>(matrix.column_of.data()),
               values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    // The vectors get their real addresses at each product.
    x_ = create(CUSPARSE(cusparseCreateDnVec), CUSPARSE(cusparseDestroyDnVec), columns_, values, CUDA_C_32F);
    y_ = create(CUSPARSE(cusparseCreateDnVec), CUSPARSE(cusparseDestroyDnVec), rows_, values, CUDA_C_32F);
    const Complex one{1, 0};
    std::size_t bytes = 0;
    check_status(CUSPARSE(cusparseSpMV_bufferSize)(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(),
                                                   x_.get(), &one, y_.get(), CUDA_C_32F, algorithm, &bytes));
    work_ = Buffer<char>(device, static_cast<Index>(bytes));
  }

  void multiply(const Complex* x, Complex* y, Index channels, float scale, bool add) override {
    stream_of(device_);
    const Complex alpha{scale, 0};
    const Complex beta{add ? 1.0F : 0.0F, 0};
    for (Index channel = 0; channel < channels; ++channel) {
      check_status(set_values_(x_.get(), const_cast<Complex*>(x) + channel * columns_));
      check_status(set_values_(y_.get(), y + channel * rows_));
      check_status(product_(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &alpha, matrix_.get(), x_.get(), &beta,
                            y_.get(), CUDA_C_32F, algorithm, work_.data()));
    }
  }

 private:
  Device& device_;
  Index rows_;
  Index columns_;
  decltype(&cusparseDnVecSetValues) set_values_ = CUSPARSE(cusparseDnVecSetValues);
  decltype(&cusparseSpMV) product_ = CUSPARSE(cusparseSpMV);
  std::shared_ptr<cusparseContext> handle_;
  std::shared_ptr<cusparseSpMatDescr> matrix_;
  std::shared_ptr<cusparseDnVecDescr> x_;
  std::shared_ptr<cusparseDnVecDescr> y_;
  Buffer<char> work_;
};

}  // namespace

std::unique_ptr<SparseProduct> plan_with_cusparse(Device& device, const SparseProduct::Spec& spec) {
  return std::make_unique<WithCusparse>(device, *spec.matrix);
}

}  // namespace mrirecon::cuda
