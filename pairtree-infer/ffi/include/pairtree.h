// Decides with a PairTree model. Nothing here allocates, keeps state or needs a C library.
//
// A function that returns a status writes its results only on PAIRTREE_OK. A loaded model may be
// shared between threads. A blank feature is NAN, and a level that has no code is -1.

#ifndef PAIRTREE_H
#define PAIRTREE_H

// Written by cbindgen. Change src/ and run `cbindgen -o include/pairtree.h`.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The most reasons given for a decision.
#define PAIRTREE_MAX_REASONS 4

// Flash is read and written in whole words of this many bytes, and each is written once.
#define PAIRTREE_WORD 32

// How a call ended. `pairtree_describe` puts it in words.
enum pairtree_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  PAIRTREE_OK = 0,
  PAIRTREE_NULL = 1,
  PAIRTREE_EMPTY = 2,
  PAIRTREE_NOT_A_MODEL = 3,
  PAIRTREE_VERSION = 4,
  PAIRTREE_TRUNCATED = 5,
  PAIRTREE_MISALIGNED = 6,
  PAIRTREE_CHECKSUM = 7,
  PAIRTREE_MALFORMED = 8,
  PAIRTREE_SCHEMA = 9,
  PAIRTREE_NEEDS_ENSEMBLES = 10,
  PAIRTREE_NEEDS_LEVEL_SETS = 11,
  PAIRTREE_NEEDS_WIDE = 12,
  PAIRTREE_FEATURE_COUNT = 13,
  PAIRTREE_NEEDS_STAKES = 14,
  PAIRTREE_NOT_PER_ROW = 15,
  PAIRTREE_BAD_STAKES = 16,
  PAIRTREE_NO_REASONS = 17,
  PAIRTREE_NEEDS_POLICY = 18,
  PAIRTREE_NEEDS_FORMULAS = 19,
  PAIRTREE_NEEDS_ROW = 20,
  PAIRTREE_MANY_ACTIONS = 21,
  PAIRTREE_NO_LEVEL_NAMES = 22,
  PAIRTREE_UNKNOWN_SPELLING = 23,
  PAIRTREE_FLASH = 24,
  PAIRTREE_LAYOUT = 25,
  PAIRTREE_TOO_LONG = 26,
  PAIRTREE_STALE = 27,
  PAIRTREE_REJECTED = 28,
  PAIRTREE_OUT_OF_ORDER = 29,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum pairtree_status pairtree_status;
#else
typedef int32_t pairtree_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A checked model. It points into the bytes that it was loaded from, which must stay unchanged
// while it is used. One that is all zeros is empty, and a failed load leaves it as it was.
typedef struct {
  size_t loaded;
  size_t opaque[71];
} pairtree_model;

// The features that pushed a row towards its action, the strongest first.
typedef struct {
  // How many entries of each array are set.
  uint32_t count;
  // Each feature's index, which is the reason code.
  uint32_t features[PAIRTREE_MAX_REASONS];
  // How far each moved the score towards the action.
  int32_t pushes[PAIRTREE_MAX_REASONS];
} pairtree_reasons;

// What a model is.
typedef struct {
  // The number of values in a row.
  uint32_t features;
  // The number of actions.
  uint32_t actions;
  // The blob's CRC-32, which identifies the model in logs.
  uint32_t checksum;
  // Identifies the features, levels, actions and decision mode.
  uint32_t fingerprint;
  // The blob's length.
  uint32_t bytes;
  // Whether each row's stakes pick the action.
  bool per_row;
  // Whether the model can give reasons.
  bool reasons;
  // Whether a per-row model works out a row's stakes itself.
  bool costs;
} pairtree_info;

// Two slots of flash, and any update that is under way. One that is all zeros is not open.
typedef struct {
  size_t opened;
  size_t opaque[40];
} pairtree_slots;

// A flash driver. Each function is given `context`, and returns whether it succeeded. Offsets and
// lengths are multiples of `PAIRTREE_WORD`, and those of `erase` of `page_size` too.
typedef struct {
  void *context;
  // The bytes that are erased at a time.
  uint32_t page_size;
  // May fail on a word that is torn or erased.
  bool (*read)(void *context, uint32_t offset, uint8_t *bytes, size_t len);
  bool (*write)(void *context, uint32_t offset, const uint8_t *bytes, size_t len);
  bool (*erase)(void *context, uint32_t offset, uint32_t len);
} pairtree_flash;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The action for a row of `count` values. A per-row model works out the row's costs.
//
// # Safety
// `features` holds `count` values.
pairtree_status pairtree_decide(const pairtree_model *model,
                                const float *features,
                                size_t count,
                                uint16_t *action);

// The action with the lower expected cost, for a per-row model, at stakes set at run time. They
// are what each mistake costs over the right decision: `fp - tn` and `fn - tp`.
//
// # Safety
// `features` holds `count` values.
pairtree_status pairtree_decide_with(const pairtree_model *model,
                                     const float *features,
                                     size_t count,
                                     float false_positive,
                                     float false_negative,
                                     uint16_t *action);

// A row's score. With two actions, a higher score favours action 1.
//
// # Safety
// `features` holds `count` values.
pairtree_status pairtree_score(const pairtree_model *model,
                               const float *features,
                               size_t count,
                               int32_t *score);

// A row's score, calling `read(context, feature)` only for the features needed, and once for each.
//
// # Safety
// `cache` has room for `count` values, one a feature, and `read` leaves it alone.
pairtree_status pairtree_score_lazily(const pairtree_model *model,
                                      float (*read)(void *context, size_t feature),
                                      void *context,
                                      float *cache,
                                      size_t count,
                                      int32_t *score);

// A row's action, reading its values as `pairtree_score_lazily` does.
//
// # Safety
// As for `pairtree_score_lazily`.
pairtree_status pairtree_decide_lazily(const pairtree_model *model,
                                       float (*read)(void *context, size_t feature),
                                       void *context,
                                       float *cache,
                                       size_t count,
                                       uint16_t *action);

// The number of the first force rule that holds on a row, or -1 if none does.
//
// # Safety
// `features` holds `count` values.
pairtree_status pairtree_forced(const pairtree_model *model,
                                const float *features,
                                size_t count,
                                int32_t *rule);

// The value that a nominal feature takes for `len` bytes of UTF-8: a level's code, NAN or -1. The
// blob must have been exported with `--level-names`.
//
// # Safety
// The `len` bytes are readable.
pairtree_status pairtree_level(const pairtree_model *model,
                               size_t feature,
                               const char *text,
                               size_t len,
                               float *value);

// The action for a score, unless the model decides per row or has force rules.
pairtree_status pairtree_action(const pairtree_model *model, int32_t score, uint16_t *action);

// The cut that stakes set on a per-row model's score. The action is `score > cut`.
pairtree_status pairtree_cut(const pairtree_model *model,
                             float false_positive,
                             float false_negative,
                             int32_t *cut);

// The probability of label 1 that a per-row model's score stands for.
pairtree_status pairtree_probability(const pairtree_model *model,
                                     int32_t score,
                                     float *probability);

// The features that pushed a row furthest towards `action`, the one that it was given.
//
// # Safety
// `features` holds `count` values, and `credits` has room for as many.
pairtree_status pairtree_get_reasons(const pairtree_model *model,
                                     const float *features,
                                     size_t count,
                                     uint16_t action,
                                     int32_t *credits,
                                     pairtree_reasons *reasons);

// Checks the blob at the start of `bytes`, which lie at a multiple of 4. `fingerprint` is the
// constant of that name from `pairtree export --format c`. Anything may follow the blob.
//
// # Safety
// The `len` bytes are readable, and stay unchanged while the model is used.
pairtree_status pairtree_load(pairtree_model *model,
                              const void *bytes,
                              size_t len,
                              uint32_t fingerprint);

// As `pairtree_load`, for a program that learns the schema from the model.
//
// # Safety
// As for `pairtree_load`.
pairtree_status pairtree_load_any_schema(pairtree_model *model, const void *bytes, size_t len);

// Loads one slot of `len` bytes. The status says why a slot does not count. `generation` may be null.
//
// # Safety
// As for `pairtree_load`.
pairtree_status pairtree_load_slot(pairtree_model *model,
                                   const void *bytes,
                                   size_t len,
                                   uint32_t fingerprint,
                                   uint32_t *generation);

// Loads the valid slot with the higher generation, of two that are each `len` bytes long.
// `slot` is set to 0 or 1; the next update goes to the other. It and `generation` may be null.
//
// # Safety
// Both slots are readable, and the one chosen stays unchanged while the model is used.
pairtree_status pairtree_load_newest(pairtree_model *model,
                                     const void *first,
                                     const void *second,
                                     size_t len,
                                     uint32_t fingerprint,
                                     uint32_t *slot,
                                     uint32_t *generation);

// Describes a loaded model.
pairtree_status pairtree_get_info(const pairtree_model *model, pairtree_info *info);

// The cause and the remedy of a status, as a string that is never freed.
const char *pairtree_describe(int32_t status);

// Checks the slots of `len` bytes at two offsets, which lie on whole pages. It succeeds even if
// neither holds a model. `buffer` lies at a multiple of 4, and has the exported `MODEL_SLOT_BYTES`.
//
// # Safety
// `buffer` has room for `size` bytes, and the driver's functions stay safe to call.
pairtree_status pairtree_slots_open(pairtree_slots *slots,
                                    const pairtree_flash *flash,
                                    uint32_t first,
                                    uint32_t second,
                                    uint32_t len,
                                    uint32_t fingerprint,
                                    void *buffer,
                                    size_t size);

// The generation of slot 0 or 1. The status says why a slot does not count.
pairtree_status pairtree_slots_generation(pairtree_slots *slots, size_t slot, uint32_t *generation);

// Copies the valid slot with the higher generation into `buffer`, and loads its model.
//
// # Safety
// `buffer` has room for `size` bytes, and stays unchanged while the model is used. A model that was
// in it is lost, even on failure.
pairtree_status pairtree_slots_load(pairtree_slots *slots,
                                    void *buffer,
                                    size_t size,
                                    pairtree_model *model);

// Starts an update, or starts again, by erasing the slot that is not live.
pairtree_status pairtree_update_begin(pairtree_slots *slots);

// Takes the next piece, of any length, of an image from `--format blob --generation N`.
//
// # Safety
// The `len` bytes are readable.
pairtree_status pairtree_update_write(pairtree_slots *slots, const void *piece, size_t len);

// Ends the writing, reads the image back into `buffer`, checks it, and loads its model for a trial.
// Unless it is null, `accept` is shown the image as it was sent, to check a signature.
//
// # Safety
// As for `pairtree_slots_load`.
pairtree_status pairtree_update_verify(pairtree_slots *slots,
                                       void *buffer,
                                       size_t size,
                                       bool (*accept)(void *context,
                                                      const uint8_t *image,
                                                      size_t len),
                                       void *context,
                                       pairtree_model *trial);

// Makes the model on trial the live one. Until then, a reset brings back the old model.
pairtree_status pairtree_update_confirm(pairtree_slots *slots);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PAIRTREE_H */
