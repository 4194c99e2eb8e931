#include "io/images/png.hpp"

#include <png.h>

#include "primitives/core/error.hpp"

namespace mrirecon {

std::string encode_png(const Picture& picture) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.width),
                  .height = static_cast<png_uint_32>(picture.height),
                  .format = picture.colours == 3 ? png_uint_32{PNG_FORMAT_RGB} : png_uint_32{PNG_FORMAT_GRAY}};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, picture.pixels.data(), 0, nullptr) == 0)
    throw Error("a picture could not be encoded as PNG: {}", image.message);
  bytes.resize(size);
  return bytes;
}

}  // namespace mrirecon
