/* lace.h - two indexes of the risk of readmission that need no model. */
#pragma once

#include <stdbool.h>

/* van Walraven 2010: 0 to 19 points. The emergency visits are those of the past 6 months. */
int lace_index(int days, bool acute, int charlson, int emergency_visits);

/* Haidar and Manzur's form, without comorbidity. The emergency visits are of the past year. */
int lae_index(int days, bool acute, int emergency_visits);
