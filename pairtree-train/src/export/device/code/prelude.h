/* A value's bits. Tests use only integers, so they need no floating-point unit. */
static inline uint32_t model_bits(float value) {
    union { float value; uint32_t bits; } both;
    both.value = value;
    return both.bits;
}

static inline float model_from_bits(uint32_t bits) {
    union { float value; uint32_t bits; } both;
    both.bits = bits;
    return both.value;
}

/* An integer that orders numbers as they order. Both zeros give 0. */
static inline int32_t model_rank(float number) {
    int32_t size = (int32_t)(model_bits(number) & 0x7FFFFFFF);
    return model_bits(number) >> 31 ? -size : size;
}

static inline int model_is_blank(float value) { return (model_bits(value) & 0x7FFFFFFF) > 0x7F800000; }

static inline int model_is_finite(float value) { return (model_bits(value) & 0x7FFFFFFF) < 0x7F800000; }

static inline int model_is_true(float value) { return model_rank(value) != 0 && !model_is_blank(value); }

static inline float model_truth(int holds) { return holds ? 1.0f : 0.0f; }

static inline float model_finite_or_blank(float value) {
    return model_is_finite(value) ? value : model_from_bits(0x7FC00000);
}

static inline float model_blank_if(float value, float code) {
    return model_rank(value) == model_rank(code) ? model_from_bits(0x7FC00000) : value;
}

/* A value's rank, or `blank`. */
static inline int32_t model_key(float value, int32_t blank) {
    return model_is_blank(value) ? blank : model_rank(value);
}

/* The whole number from 0 to 65,535 that a value equals, or else 65,536. */
static inline uint32_t model_code(float value) {
    uint32_t bits = model_bits(value), exponent = (bits >> 23) - 127, digits = bits << 8 | 0x80000000;
    if (bits << 1 == 0) return 0;
    return exponent < 16 && digits << (exponent + 1) == 0 ? digits >> (31 - exponent) : 0x10000;
}

/* One bit for each code below 31, and the top bit for a blank. */
static inline uint32_t model_level_bit(float value) {
    uint32_t code = model_code(value);
    return code < 31 ? (uint32_t)1 << code : (uint32_t)model_is_blank(value) << 31;
}

/* One bit for each group of levels, and the top bit for a blank. */
static inline uint32_t model_group_bit(float value, const uint8_t *groups, uint32_t len) {
    uint32_t code = model_code(value);
    return code < len ? (uint32_t)1 << groups[code] : (uint32_t)model_is_blank(value) << 31;
}

static inline int model_in_set(uint32_t code, const uint8_t *bitmap, uint32_t len) {
    return code / 8 < len && (bitmap[code / 8] >> code % 8 & 1);
}

/* `volatile` makes each step round to a float, where a compiler would fuse or widen it. */
static inline float model_add(float a, float b) { volatile float sum = a + b; return sum; }

static inline float model_subtract(float a, float b) { volatile float rest = a - b; return rest; }

static inline float model_multiply(float a, float b) { volatile float product = a * b; return product; }

static inline float model_divide(float a, volatile float b) { volatile float ratio = a / b; return ratio; }

static inline float model_abs(float value) { return model_from_bits(model_bits(value) & 0x7FFFFFFF); }

static inline float model_choose(float condition, float a, float b) { return model_is_true(condition) ? a : b; }

/* 1 if `a` is less, 2 if they are equal, 4 if it is greater, and 0 if either is blank. */
static inline int model_order(float a, float b) {
    if (model_is_blank(a) || model_is_blank(b)) return 0;
    return model_rank(a) < model_rank(b) ? 1 : model_rank(a) == model_rank(b) ? 2 : 4;
}

static inline float model_min(float a, float b) { return model_is_blank(a) || (model_order(a, b) & 3) ? a : b; }

static inline float model_max(float a, float b) { return model_is_blank(a) || (model_order(a, b) & 6) ? a : b; }

static const uint32_t model_ln_table[32] = {
LN_TABLE};

/* The natural logarithm of a finite number's size, times 2^23. */
static inline int32_t model_ln(float number) {
    uint32_t bits = model_bits(number), entry = model_ln_table[bits >> 18 & 31];
    int32_t x = (int32_t)(((bits & 0x7FFFFF) | 0x800000) * (entry & 0xFF) ^ 0x80000000);
    int32_t square = (x >> 11) * (x >> 11);
    int32_t series = x - (square >> 10) + ((square >> 16) * (x >> 11) >> 21) * 85;
    return ((int32_t)(bits >> 23 & 0xFF) - 127) * 5814540 + (((int32_t)(entry >> 8 << 7) + series + 128) >> 8);
}

/* The whole part of the exponent is taken by squaring, and the rest by inverting the logarithm. */
static inline float model_power(float base, float exponent) {
    float size = model_abs(exponent), square = base, result = 1.0f, fraction;
    int32_t whole;
    if (model_is_blank(base) || model_bits(size) >= 0x4B800000) return model_from_bits(0x7FC00000);
    whole = (int32_t)size;
    fraction = model_subtract(size, (float)whole);
    if (model_rank(fraction) != 0) {
        if (model_rank(base) < 0) return model_from_bits(0x7FC00000);
        result = model_abs(base);
        if (model_rank(base) != 0 && model_is_finite(base)) {
            volatile float logarithm = (float)model_ln(base);
            int32_t target = (int32_t)model_multiply(logarithm, fraction);
            uint32_t bits = 0, bit;
            for (bit = 0x40000000; bit != 0; bit >>= 1) {
                if ((bits | bit) < 0x7F800000 && model_ln(model_from_bits(bits | bit)) <= target) bits |= bit;
            }
            result = model_from_bits(bits);
        }
    }
    for (; whole > 0; whole /= 2) {
        if (whole % 2 == 1) result = model_multiply(result, square);
        square = model_multiply(square, square);
    }
    return model_rank(exponent) < 0 ? model_divide(1.0f, result) : result;
}

/* Whether p * b > (1 - p) * a for finite stakes, where p is the score's probability. */
static inline int model_prefers(int32_t multiplier, int shift, int64_t score, float a, float b) {
    int32_t above = model_rank(a), below = model_rank(b), odds;
    if (!(above > 0 && below > 0) && !(above < 0 && below < 0)) return below > above;
    odds = model_ln(a) - model_ln(b);
    return (above > 0 ? score : -score) > (int64_t)(above > 0 ? odds : -odds) * multiplier >> shift;
}
