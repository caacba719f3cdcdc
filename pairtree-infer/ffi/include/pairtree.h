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
  size_t opaque[23];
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
} pairtree_info;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The action for a row of `count` features.
//
// # Safety
// `features` holds `count` values.
pairtree_status pairtree_decide(const pairtree_model *model,
                                const float *features,
                                size_t count,
                                uint16_t *action);

// The action with the lower expected cost, for a per-row model. The stakes are what each mistake
// costs over the right decision: `fp - tn` and `fn - tp`.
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

// The action for a score, unless the model decides per row.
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

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PAIRTREE_H */
