// PNG files for <img>, through stb. Only programs that load or save an image are linked with this.
#include "runtime/failure/report.h"
#include "runtime/heap/heap.h"

using namespace c0n::runtime;  // stb calls libc's functions by their plain names

extern "C" {
#pragma GCC visibility push(default)
void* malloc(size_t size);
void* memmove(void* to, const void* from, size_t size);
#pragma GCC visibility pop
}
static int abs(int value) { return value < 0 ? -value : value; }

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#define STBI_NO_SIMD
#define STBI_NO_LINEAR
#define STBI_NO_THREAD_LOCALS
#define STBI_FAILURE_USERMSG
#define STBI_ASSERT(condition) static_cast<void>(0)
#include <stb/stb_image.h>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#define STBIW_ASSERT(condition) static_cast<void>(0)
#include <stb/stb_image_write.h>

namespace c0n::runtime {
namespace {

constexpr int channels = 4;

// Between stb's bytes R, G, B, A and 0xAARRGGBB, either way.
void copy_swapping_red_and_blue(uint32_t* to, const uint32_t* from, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    uint32_t pixel = from[index];
    to[index] = (pixel & 0xFF00FF00) | (pixel >> 16 & 0xFF) | (pixel & 0xFF) << 16;
  }
}

int read_png_bytes(void* file, char* bytes, int size) {
  return static_cast<int>(fread(bytes, 1, size, static_cast<CFile*>(file)));
}

void skip_png_bytes(void* file, int count) {
  while (count-- > 0 && getc(static_cast<CFile*>(file)) >= 0) continue;
}

int has_png_ended(void* file) { return feof(static_cast<CFile*>(file)) | ferror(static_cast<CFile*>(file)); }

}  // namespace

// As in lib/img.c0n.
struct Image {
  int32_t width;
  int32_t height;
  uint32_t* pixels;
};

extern "C" Image* c0n_load_png(String path) {
  probe_stack();
  CFile* file = fopen(path.c_str(), "rb");
  if (file == nullptr) return nullptr;
  stbi_io_callbacks callbacks;
  callbacks.read = read_png_bytes;
  callbacks.skip = skip_png_bytes;
  callbacks.eof = has_png_ended;
  Image* image = allocate<Image>();
  int channels_in_file;
  stbi_uc* bytes =
      stbi_load_from_callbacks(&callbacks, file, &image->width, &image->height, &channels_in_file, channels);
  fclose(file);
  if (bytes == nullptr) {
    const char* reason = stbi_failure_reason();
    fail(Signal::abort, "cannot load ", path, " as a PNG image: ", reason == nullptr ? "Corrupt PNG" : reason);
  }
  int32_t count = image->width * image->height;  // stb refuses more than 2^31 bytes
  image->pixels = static_cast<uint32_t*>(c0n_alloc_array(count, sizeof(uint32_t), abi::Contents::plain));
  copy_swapping_red_and_blue(image->pixels, reinterpret_cast<uint32_t*>(bytes), count);
  stbi_image_free(bytes);
  return image;
}

extern "C" void c0n_save_png(const Image* image, String path) {
  probe_stack();
  size_t count = length_of(image->pixels);
  constexpr size_t most_pixels = size_t{1} << 27;  // stb counts bytes in an int, and doubles its buffers
  if (count > most_pixels) fail(Signal::abort, "cannot save an image of more than ", most_pixels, " pixels");
  auto* bytes = static_cast<uint32_t*>(allocate(count * channels, false));
  copy_swapping_red_and_blue(bytes, image->pixels, count);
  int size;
  stbi_uc* png =
      stbi_write_png_to_mem(reinterpret_cast<stbi_uc*>(bytes), 0, image->width, image->height, channels, &size);
  if (png == nullptr) fail(Signal::segmentation, "out of memory while saving ", path);
  CFile* file = fopen(path.c_str(), "wb");
  if (file == nullptr || fwrite(png, 1, size, file) != static_cast<size_t>(size) || fclose(file) != 0)
    fail(Signal::abort, "cannot write ", path, ": ", strerror(last_error()));
  free(png);
}

}  // namespace c0n::runtime
