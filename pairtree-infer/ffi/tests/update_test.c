/* Updates a model through the C ABI, on flash that is an array and faults on erased words. `first.h`
 * and `second.h` each list the bytes of an image, of generations 1 and 2. */

#include <stdio.h>
#include <string.h>

#include "model.h"
#include "pairtree.h"

#define CHECK(condition)                               \
    if (!(condition)) {                                \
        printf("line %d: %s\n", __LINE__, #condition); \
        return 1;                                      \
    }

#define OK(call) CHECK((call) == PAIRTREE_OK)

#define PAGE 256
#define SLOT ((MODEL_SLOT_BYTES + PAGE - 1) / PAGE * PAGE)

static const uint8_t first[] = {
#include "first.h"
};
static const uint8_t second[] = {
#include "second.h"
};

static uint32_t cells[2 * SLOT / 4];
static bool written[2 * SLOT / PAIRTREE_WORD];
static uint32_t buffer[MODEL_SLOT_BYTES / 4];
static pairtree_slots slots;
static pairtree_model model;

static bool read_flash(void *context, uint32_t offset, uint8_t *bytes, size_t len) {
    for (size_t at = offset; at < offset + len; at += PAIRTREE_WORD) {
        if (!written[at / PAIRTREE_WORD]) return false;
    }
    memcpy(bytes, (uint8_t *)context + offset, len);
    return true;
}

static bool write_flash(void *context, uint32_t offset, const uint8_t *bytes, size_t len) {
    if (offset % PAIRTREE_WORD || len != PAIRTREE_WORD || written[offset / PAIRTREE_WORD]) return false;
    memcpy((uint8_t *)context + offset, bytes, len);
    return written[offset / PAIRTREE_WORD] = true;
}

static bool erase_flash(void *context, uint32_t offset, uint32_t len) {
    memset((uint8_t *)context + offset, 0xFF, len);
    memset(&written[offset / PAIRTREE_WORD], 0, len / PAIRTREE_WORD * sizeof(bool));
    return offset % PAGE == 0 && len % PAGE == 0;
}

static bool is_expected(void *expected, const uint8_t *image, size_t len) {
    return len == sizeof second && memcmp(expected, image, len) == 0;
}

static pairtree_status boot(uint32_t slot_len) {
    const pairtree_flash flash = {cells, PAGE, read_flash, write_flash, erase_flash};
    return pairtree_slots_open(&slots, &flash, 0, SLOT, slot_len, MODEL_FINGERPRINT, buffer, sizeof buffer);
}

static pairtree_status receive(const uint8_t *image, size_t len, const uint8_t *expected) {
    pairtree_status status = pairtree_update_begin(&slots);
    for (size_t at = 0; at < len && status == PAIRTREE_OK; at += 7) {
        status = pairtree_update_write(&slots, image + at, len - at < 7 ? len - at : 7);
    }
    if (status != PAIRTREE_OK) return status;
    return pairtree_update_verify(&slots, buffer, sizeof buffer, expected ? is_expected : NULL,
                                  (void *)expected, &model);
}

int main(void) {
    uint32_t generation;
    CHECK(pairtree_update_begin(&slots) == PAIRTREE_OUT_OF_ORDER);
    CHECK(boot(SLOT - PAIRTREE_WORD) == PAIRTREE_LAYOUT);
    OK(boot(SLOT));
    CHECK(pairtree_slots_generation(&slots, 0, &generation) == PAIRTREE_FLASH);
    CHECK(pairtree_slots_load(&slots, buffer, sizeof buffer, &model) == PAIRTREE_EMPTY);
    OK(receive(first, sizeof first, NULL));
    OK(pairtree_update_confirm(&slots));

    CHECK(receive(first, sizeof first, NULL) == PAIRTREE_STALE);
    CHECK(receive(second, sizeof second, first) == PAIRTREE_REJECTED);
    CHECK(pairtree_update_confirm(&slots) == PAIRTREE_OUT_OF_ORDER);

    /* A reset during the trial brings back the old model. */
    OK(receive(second, sizeof second, second));
    OK(boot(SLOT));
    CHECK(pairtree_slots_generation(&slots, 1, &generation) == PAIRTREE_FLASH);

    OK(receive(second, sizeof second, second));
    OK(pairtree_update_confirm(&slots));
    OK(boot(SLOT));
    OK(pairtree_slots_load(&slots, buffer, sizeof buffer, &model));
    CHECK(memcmp(buffer, second, sizeof second) == 0);
    OK(pairtree_load_slot(&model, cells + SLOT / 4, SLOT, MODEL_FINGERPRINT, &generation));
    printf("generation=%d\n", (int)generation);
    return 0;
}
