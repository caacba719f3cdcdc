/* Checks a model against its vectors through the C ABI, on a host or a board. The two headers come
 * from `pairtree export`, with `--format c` and with `--format vectors --language c`. */

#include <stdio.h>
#include <string.h>

#include "model.h"
#include "pairtree.h"
#include "vectors.h"

#define CHECK(condition)                                 \
    if (!(condition)) {                                  \
        printf("line %d: %s\n", __LINE__, #condition);   \
        return 1;                                        \
    }

#define OK(call) CHECK((call) == PAIRTREE_OK)

static pairtree_model model;
static pairtree_info info;

struct reader {
    const float *features;
    unsigned char reads[MODEL_FEATURES];
};

static float read_feature(void *context, size_t feature) {
    struct reader *reader = context;
    reader->reads[feature]++;
    return reader->features[feature];
}

static int check_loading(void) {
    CHECK(pairtree_get_info(&model, &info) == PAIRTREE_EMPTY);
    OK(pairtree_load(&model, MODEL_BLOB, MODEL_BLOB_SIZE, MODEL_FINGERPRINT));

    CHECK(pairtree_load(&model, MODEL_BLOB, MODEL_BLOB_SIZE, ~MODEL_FINGERPRINT) == PAIRTREE_SCHEMA);
    CHECK(pairtree_load_any_schema(&model, MODEL_BLOB, MODEL_BLOB_SIZE - 1) == PAIRTREE_TRUNCATED);
    CHECK(pairtree_load_any_schema(&model, NULL, MODEL_BLOB_SIZE) == PAIRTREE_NULL);
    CHECK(strstr(pairtree_describe(PAIRTREE_SCHEMA), "--schema"));

    /* The failed loads have left the model as it was. */
    OK(pairtree_get_info(&model, &info));
    CHECK(info.checksum == MODEL_CHECKSUM && info.bytes == MODEL_BLOB_SIZE);
    CHECK(info.features == MODEL_FEATURES && info.actions == MODEL_ACTIONS);
    CHECK(info.per_row == MODEL_PER_ROW && info.bytes <= MODEL_CAPACITY);
    return 0;
}

static int check_vector(const struct model_vector *vector) {
    const float *row = vector->features;
    int32_t score, lazy_score;
    uint16_t action;
    OK(pairtree_score(&model, row, MODEL_FEATURES, &score));
    CHECK(score == vector->score);
    pairtree_status decided = pairtree_decide(&model, row, MODEL_FEATURES, &action);
    CHECK(decided == PAIRTREE_OK ? action == vector->action : MODEL_PER_ROW && !info.costs);
#if MODEL_PER_ROW && MODEL_ACTIONS == 2
    int32_t cut;
    OK(pairtree_decide_with(&model, row, MODEL_FEATURES, vector->false_positive,
                            vector->false_negative, &action));
    CHECK(action == vector->action);
    pairtree_status from_score = pairtree_cut(&model, vector->false_positive, vector->false_negative, &cut);
    CHECK(from_score == PAIRTREE_OK ? (score > cut) == action : from_score == PAIRTREE_NEEDS_ROW);
#elif !MODEL_PER_ROW
    pairtree_status from_score = pairtree_action(&model, score, &action);
    CHECK(from_score == PAIRTREE_OK ? action == vector->action : from_score == PAIRTREE_NEEDS_ROW);
#endif
    CHECK(pairtree_score(&model, row, 0, &score) == PAIRTREE_FEATURE_COUNT);

    struct reader reader = {row, {0}};
    float cache[MODEL_FEATURES];
    OK(pairtree_score_lazily(&model, read_feature, &reader, cache, MODEL_FEATURES, &lazy_score));
    CHECK(lazy_score == score);
    for (size_t feature = 0; feature < MODEL_FEATURES; feature++) {
        CHECK(reader.reads[feature] <= 1);
    }
    CHECK(pairtree_decide_lazily(&model, read_feature, &reader, cache, MODEL_FEATURES, &action) == decided);
    CHECK(decided != PAIRTREE_OK || action == vector->action);
    return 0;
}

#ifdef SLOT_LENGTH
/* SLOTS is the address of two slots, of which the second holds generation 2. */
static int check_slots(void) {
    const char *slots = (const char *)SLOTS;
    uint32_t slot, generation;
    OK(pairtree_load_newest(&model, slots, slots + SLOT_LENGTH, SLOT_LENGTH, MODEL_FINGERPRINT,
                            &slot, &generation));
    CHECK(slot == 1 && generation == 2);
    return 0;
}
#endif

int main(void) {
    int failures = check_loading();
#ifdef SLOT_LENGTH
    failures += check_slots();
#endif
    for (size_t index = 0; index < MODEL_VECTORS; index++) {
        failures += check_vector(&model_vectors[index]);
    }
    printf("rows=%d failures=%d\n", MODEL_VECTORS, failures);
    return failures != 0;
}
