/* Decides whom to call, with a model of fixtures/marketing.csv.gz. */

#include <math.h>
#include <stdio.h>

#include "model.h"

int main(void) {
    float row[MODEL_FEATURES];
    for (int feature = 0; feature < MODEL_FEATURES; feature++) row[feature] = NAN;
    row[MODEL_FEATURE_AGE] = 67;
    row[MODEL_FEATURE_BALANCE] = 4200;
    row[MODEL_FEATURE_POUTCOME] = MODEL_LEVEL_POUTCOME_SUCCESS;

    int action = model_decide(row);
    printf("action: %s\n", action < 0 ? "none, since a cost is blank" : model_names_of_actions[action]);
    return action < 0;
}
