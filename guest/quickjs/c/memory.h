/* Copying and searching short stretches of bytes, without leaving the calling function. */

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

#ifdef __GNUC__
#define js_always_inline inline __attribute__((always_inline))
#else
#define js_always_inline inline
#endif

/* Copies the first and the last `width` bytes, which covers any length from `width` to twice that. */
#define JS_COPY_ENDS(to, from, length, width) \
    (memcpy(to, from, width), memcpy((to) + (length) - (width), (from) + (length) - (width), width))

/* memcpy. In WebAssembly a copy of unknown length is a call into the host, which costs more than a short string. */
static js_always_inline void js_copy_bytes(void *destination, const void *source, size_t length)
{
    uint8_t *to = destination;
    const uint8_t *from = source;

    if (length >= 16) {
        if (length <= 32)
            JS_COPY_ENDS(to, from, length, 16);
        else if (length <= 64)
            JS_COPY_ENDS(to, from, length, 32);
        else
            memcpy(to, from, length);
    } else if (length >= 8) {
        JS_COPY_ENDS(to, from, length, 8);
    } else if (length >= 4) {
        JS_COPY_ENDS(to, from, length, 4);
    } else if (length > 0) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
}

/* The index of the first `byte` from `index` up to `end`, or else `end`. */
static js_always_inline uint32_t js_find_byte(const uint8_t *bytes, uint32_t index, uint32_t end, uint8_t byte)
{
#ifdef __wasm_simd128__
    for (; index + 16 <= end; index += 16) {
        uint32_t found = wasm_i8x16_bitmask(wasm_i8x16_eq(wasm_v128_load(bytes + index), wasm_u8x16_splat(byte)));
        if (found)
            return index + ctz32(found);
    }
#endif
    while (index < end && bytes[index] != byte)
        index++;
    return index;
}
