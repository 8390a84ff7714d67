// Single precision for <fpt>, which c0n has no type for. A value travels as its bits, in an int.
#include <stdint.h>

namespace c0n::runtime {

extern "C" {

double c0n_widen_float(int32_t bits) { return __builtin_bit_cast(float, bits); }
int32_t c0n_narrow_double(double value) { return __builtin_bit_cast(int32_t, static_cast<float>(value)); }
}

}  // namespace c0n::runtime
